/* Threads lose no atomic update, and each has its own copy of a variable of every model. */
#include "hosted.h"

#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 4, ROUNDS = 5000 };

#define MODEL(name) __attribute__((tls_model(name)))

extern _Thread_local int exported;
extern _Thread_local int fixed MODEL("initial-exec");
_Thread_local long own[3] = {1, 2, 3};
static _Thread_local _Alignas(64) char padding[70000];
static _Thread_local int nearest MODEL("local-exec") = 5;

int *library_exported(void);
int library_count(int step);

static _Atomic uint8_t bytes[THREADS];
static _Atomic uint32_t words;
static _Atomic uint64_t wide;
static _Atomic double real;
static _Atomic struct Triple {
    int first, second, third;
} triple;
static atomic_flag lock = ATOMIC_FLAG_INIT;
static int guarded;

static void count(int number)
{
    bytes[number]++;
    words += 3;
    wide += UINT32_MAX;
    real += 1;
    struct Triple old = triple;
    while (!atomic_compare_exchange_weak(&triple, &old,
                                         ((struct Triple){old.first + 1, 0, old.third - 1}))) {
    }
    while (atomic_flag_test_and_set_explicit(&lock, memory_order_acquire)) {
    }
    guarded++;
    atomic_flag_clear_explicit(&lock, memory_order_release);
}

static void *work(void *argument)
{
    int number = *(int *)argument;
    CHECK(exported == 10 && fixed == 20 && own[2] == 3 && nearest == 5 && !padding[69999]);
    CHECK(&exported == library_exported() && HIDDEN(uintptr_t, (uintptr_t)padding) % 64 == 0);
    for (int i = 0; i < ROUNDS; i++) {
        count(number);
        *(i & 1 ? &exported : &nearest) += number;
        own[i % 3]++;
        CHECK(library_count(number) == (i + 1) * number);
    }
    padding[HIDDEN(int, 69999)] = 1;
    CHECK(exported + nearest == 15 + ROUNDS * number && fixed == 20 + ROUNDS);
    CHECK(own[0] + own[1] + own[2] == 6 + ROUNDS);
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    int numbers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        CHECK(!pthread_create(&threads[i], NULL, work, &numbers[i]));
    }
    for (int i = 0; i < THREADS; i++) {
        CHECK(!pthread_join(threads[i], NULL));
        CHECK(bytes[i] == ROUNDS % 256);
    }
    const int total = THREADS * ROUNDS;
    struct Triple last = triple;
    CHECK(words == 3U * total && wide == (uint64_t)UINT32_MAX * total && real == total);
    CHECK(guarded == total && last.first == total && last.third == -total);
    CHECK(exported == 10 && nearest == 5 && library_count(0) == 0);
    return 0;
}
