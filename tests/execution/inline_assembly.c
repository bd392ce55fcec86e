/* Inline assembly gets the operands that its constraints ask for, and keeps what it clobbers. */
#include "check.h"

#if defined(__aarch64__)
#define ADD "add %w0, %w1, %w2"
#define ADD_CONSTANT "add %w0, %w1, %2"
#define COPY(to, from) "mov %w" #to ", %w" #from "\n"
#define LOAD "ldr %w0, %1"
#define STORE "str %w1, %0"
#define ADD_WIDE "add %0, %1, %2"
#define ADD_FIXED "add w0, w1, w2"
#define FIRST "x0"
#define SECOND "x1"
#define THIRD "x2"
#define SPOIL "mov x19, #0; mov x20, #0; mov x9, #0; mov x0, #0; mov x30, #0; cmp x0, #1"
#define SPOILT "x19", "x20", "x9", "x0", "lr", "cc"
#elif defined(__arm__)
#define ADD "add %0, %1, %2"
#define ADD_CONSTANT ADD
#define COPY(to, from) "mov %" #to ", %" #from "\n"
#define LOAD "ldr %0, %1"
#define STORE "str %1, %0"
#define ADD_WIDE "adds %Q0, %Q1, %Q2; adc %R0, %R1, %R2"
#define ADD_FIXED "add r0, r1, r2"
#define FIRST "r0"
#define SECOND "r1"
#define THIRD "r2"
#define SPOIL "mov r4, #0; mov r5, #0; mov r12, #0; mov r0, #0; mov lr, #0; cmp r0, #1"
#define SPOILT "r4", "r5", "r12", "r0", "lr", "cc"
#elif defined(__riscv)
#define ADD "addw %0, %1, %2"
#define ADD_CONSTANT "addiw %0, %1, %2"
#define COPY(to, from) "mv %" #to ", %" #from "\n"
#define LOAD "lw %0, %1"
#define STORE "sw %1, %0"
#define ADD_WIDE "add %0, %1, %2"
#define ADD_FIXED "addw a0, a1, a2"
#define FIRST "a0"
#define SECOND "a1"
#define THIRD "a2"
#define SPOIL "li s1, 0; li s2, 0; li t0, 0; li a0, 0; li ra, 0"
#define SPOILT "s1", "x18", "t0", "a0", "ra"
#else
#define ADD "%0 = add(%1, %2)"
#define ADD_CONSTANT "%0 = add(%1, #%2)"
#define COPY(to, from) "%" #to " = %" #from "\n"
#define LOAD "%0 = memw(%1)"
#define STORE "memw(%0) = %1"
#define ADD_WIDE ADD
#define ADD_FIXED "r0 = add(r1, r2)"
#define FIRST "r0"
#define SECOND "r1"
#define THIRD "r2"
#define SPOIL "r16 = #0\n r19 = #0\n r7 = #0\n r0 = #0\n p0 = cmp.eq(r0, #1)"
#define SPOILT "r16", "r19", "r7", "r0", "p0"
#endif

static void registers_and_constants(void)
{
    int a = HIDDEN(int, 40);
    int sum;
    __asm__(ADD : "=r"(sum) : "r"(a), "r"(HIDDEN(int, 2)));
    CHECK(sum == 42);
    __asm__(ADD : "=r"(sum) : "r"(a), "r"(-41));
    CHECK(sum == -1);
    __asm__(ADD_CONSTANT : "=r"(sum) : "r"(a), "i"(60));
    CHECK(sum == 100);

    uint8_t narrow;
    __asm__(ADD : "=r"(narrow) : "r"(a), "r"(HIDDEN(int, 0x101)));
    CHECK(narrow == 41);
    uint32_t bits;
    __asm__(COPY(0, 1) : "=r"(bits) : "r"(HIDDEN(float, 1.0F)));
    CHECK(bits == 0x3f800000);
    uint64_t wide;
    __asm__(ADD_WIDE
            : "=&r"(wide)
            : "r"(HIDDEN(uint64_t, 0x1ffffffff)), "r"(UINT64_C(0x200000001))
            : "cc");
    CHECK(wide == 0x400000000);
}

static void tied_and_early_operands(void)
{
    int a = HIDDEN(int, 5);
    int b = HIDDEN(int, 7);
    int sum;
    __asm__(ADD : "=r"(sum) : "0"(a), "r"(b));
    CHECK(sum == 12 && a == 5);

    int spare;
    __asm__(COPY(2, 0) COPY(0, 1) COPY(1, 2) : "+r"(a), "+r"(b), "=&r"(spare));
    CHECK(a == 7 && b == 5 && spare == 5);

    int first;
    int second;
    __asm__(COPY(0, 3) COPY(1, 2)
            : "=&r"(first), "=r"(second)
            : "r"(HIDDEN(int, 1)), "r"(HIDDEN(int, 2)));
    CHECK(first == 2 && second == 1);
}

static void memory_and_symbols(void)
{
    static int cells[] = {1, 2, 3};
    int local = 0;
    int loaded;
    __asm__(LOAD : "=r"(loaded) : "m"(cells[HIDDEN(int, 2)]));
    __asm__(STORE : "=m"(local) : "r"(loaded));
    CHECK(local == 3);

    extern int *const made_by_assembly[];
    __asm__ volatile(".pushsection .data\n .balign 8\n .globl made_by_assembly\n"
                     "made_by_assembly: .%c1byte %c0\n .popsection"
                     :
                     : "i"(&cells[1]), "n"(sizeof(int *)));
    CHECK(made_by_assembly[0] == &cells[1]);
}

static NOINLINE int add_in_fixed_registers(int left, int right)
{
    register int sum __asm__(FIRST);
    register int second __asm__(SECOND) = left;
    register int third __asm__(THIRD) = right;
    __asm__(ADD_FIXED : "=r"(sum) : "r"(second), "r"(third));
    return sum + left;
}

NOINLINE int spoil(int kept, int other)
{
    bool is_less = kept < other;
    __asm__ volatile(SPOIL : : : SPOILT);
    return is_less ? kept : other;
}

static void clobbers(void)
{
    int a = HIDDEN(int, 1);
    int b = HIDDEN(int, 2);
    int c = HIDDEN(int, 3);
    int d = HIDDEN(int, 4);
    CHECK(spoil(9, 8) == 8 && spoil(6, 8) == 6);
    CHECK(a == 1 && b == 2 && c == 3 && d == 4);
}

static void modifiers(void)
{
#if defined(__aarch64__)
    double real;
    __asm__("fadd %d0, %d1, %d1" : "=w"(real) : "w"(HIDDEN(double, 1.5)));
    CHECK(real == 3.0);
    int64_t negated;
    __asm__("sub %x0, %x1, %x2" : "=r"(negated) : "rZ"(INT64_C(0)), "rZ"(INT64_C(9)));
    CHECK(negated == -9);
#elif defined(__ARM_FP) && (__ARM_FP & 8)
    double real;
    __asm__("vadd.f64 %P0, %P1, %P1" : "=w"(real) : "w"(HIDDEN(double, 1.5)));
    CHECK(real == 3.0);
    int inverted;
    __asm__("mvn %0, #%B1" : "=r"(inverted) : "K"(-256));
    CHECK(inverted == -256);
#elif defined(__riscv)
    double real;
    __asm__("fadd.d %0, %1, %1" : "=f"(real) : "f"(HIDDEN(double, 1.5)));
    CHECK(real == 3.0);
    int64_t negated;
    __asm__("sub %0, %z1, %z2" : "=r"(negated) : "rJ"(INT64_C(0)), "rJ"(INT64_C(9)));
    CHECK(negated == -9);
#elif defined(__hexagon__)
    uint64_t swapped;
    __asm__("%0 = combine(%L1, %H1)" : "=r"(swapped) : "r"(HIDDEN(uint64_t, 0x100000002)));
    CHECK(swapped == 0x200000001);
#endif
}

int main(void)
{
    registers_and_constants();
    tied_and_early_operands();
    memory_and_symbols();
    CHECK(add_in_fixed_registers(3, 4) == 10);
    clobbers();
    modifiers();
    return 0;
}
