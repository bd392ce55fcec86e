/* Firmware for a Cortex-M. It stops QEMU with 0, or with the line of the check that failed. */
#include <arm_acle.h>
#include <stdint.h>

#define CHECK(condition) ((condition) ? (void)0 : stop(__LINE__))
#define OWN_FRAME __attribute__((noinline))

/* NOLINTBEGIN(performance-no-int-to-ptr): devices are at fixed addresses. */
#define DEVICE(address) (*(volatile uint32_t *)(address))
#define TICK_CONTROL DEVICE(0xe000e010)
#define TICK_RELOAD DEVICE(0xe000e014)
#define CONFIGURATION DEVICE(0xe000ed14)
#define COPROCESSORS DEVICE(0xe000ed88)

enum { TRAP_UNALIGNED = 1 << 3, TICK_ON = 7, TICK_VECTOR = 15, SERVICE_VECTOR = 11 };
enum { EXIT_WITH_STATUS = 0x20, APPLICATION_EXIT = 0x20026 };

extern uint32_t data_source[], data_start[], data_end[], stack_top[];
register uintptr_t stack_pointer __asm__("sp");
register uint32_t reserved __asm__("r9");

static volatile uint32_t ticks;
static volatile uint32_t seed = 3;
static volatile uintptr_t seen_return, seen_stack;

static void stop(uint32_t status)
{
    uint32_t block[] = {APPLICATION_EXIT, status};
    register uint32_t operation __asm__("r0") = EXIT_WITH_STATUS;
    register uint32_t *argument __asm__("r1") = block;
    __asm__ volatile("bkpt 0xab" : "+r"(operation) : "r"(argument) : "memory");
}

static void fault(void)
{
    stop(__LINE__);
}

OWN_FRAME static void note_stack(void)
{
    seen_stack = stack_pointer;
}

__attribute__((interrupt)) static void tick(void)
{
    CHECK(__arm_rsr("ipsr") == TICK_VECTOR);
    seen_return = (uintptr_t)__builtin_return_address(0);
    note_stack();
    if (++ticks == 3)
        TICK_CONTROL = 0;
}

/* Doubles the caller's r0, which the processor has stacked. */
__attribute__((naked)) static void service(void)
{
    __asm__("ldr r0, [sp]\n lsls r0, #1\n str r0, [sp]\n bx lr");
}

__attribute__((naked, noinline)) static void call_unaligned(void (*handler)(void))
{
    __asm__("push {lr}\n blx r0\n pop {pc}");
}

__attribute__((interrupt)) OWN_FRAME static void realigns(void)
{
    note_stack();
    seed = 3;
}

__attribute__((section(".in_ram"))) OWN_FRAME static uint32_t far_away(uint32_t value)
{
    note_stack();
    return value + seed;
}

struct __attribute__((packed)) Packed {
    char tag;
    uint32_t word;
    uint16_t half;
    uint64_t wide;
    float real;
};

OWN_FRAME void copy_fields(struct Packed *to, const struct Packed *from)
{
    to->word = from->word + 1;
    to->half = from->half + 1;
    to->wide = from->wide + 1;
#ifdef __ARM_FP
    to->real = from->real * 2;
#endif
}

/* With the DSP extension, most terms would be one of its instructions. */
OWN_FRAME int32_t mix(int32_t a, int32_t b)
{
    return (int16_t)a * (int16_t)b + (int32_t)((int64_t)a * b >> 32) + (uint8_t)b +
           ((a & 0xffff) | b << 16) + __ssat(a, 2);
}

OWN_FRAME static void set_reserved(uint32_t value)
{
    reserved = value;
}

OWN_FRAME static uint32_t needs_every_register(void)
{
    uint32_t a = seed, b = seed, c = seed, d = seed, e = seed, f = seed, g = seed, h = seed;
    uint32_t i = seed, j = seed, k = seed, l = seed, m = seed;
    CHECK(reserved == 77);
    return (((((a * b + c) * d + e) * f + g) * h + i) * j + k) * l + m;
}

OWN_FRAME static void check_all(void)
{
    CHECK(stack_pointer < (uintptr_t)stack_top && stack_pointer > (uintptr_t)data_end);
    CHECK(far_away(4) == 7);

    CHECK(mix((int32_t)seed, (int32_t)seed) == 0x30010);

    set_reserved(77);
    CHECK(needs_every_register() == 3279);

    static _Alignas(8) struct Packed from = {1, 2, 3, 4, 5}, to;
    CONFIGURATION |= TRAP_UNALIGNED;
    copy_fields(&to, &from);
    CHECK(to.word == 3 && to.half == 4 && to.wide == 5);
#ifdef __ARM_FP
    CHECK(to.real == 10);
#endif

    register uint32_t value __asm__("r0") = 21;
    __asm__ volatile("svc 0" : "+r"(value));
    CHECK(value == 42);

    call_unaligned(realigns);
    CHECK(seen_stack % 8 == 0);

    __arm_wsr("primask", 1);
    TICK_RELOAD = 1000;
    TICK_CONTROL = TICK_ON;
    __asm__ volatile("wfi");
    CHECK(ticks == 0 && __arm_rsr("primask") == 1);
    __arm_wsr("primask", 0);
    while (ticks < 3)
        CHECK(needs_every_register() == 3279);
    CHECK(seen_return >= 0xffffffe0);
}

void reset(void)
{
    COPROCESSORS = 0xf << 20;
    for (int i = 0; data_start + i < data_end; i++)
        ((volatile uint32_t *)data_start)[i] = data_source[i];
    check_all();
    stop(0);
}
/* NOLINTEND(performance-no-int-to-ptr) */

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[TICK_VECTOR])(void);
} vectors = {stack_top,
             {reset, fault, fault, [SERVICE_VECTOR - 1] = service, [TICK_VECTOR - 1] = tick}};
