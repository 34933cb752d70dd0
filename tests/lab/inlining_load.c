/*
 * A load that was made to show the effect of a profile; it says nothing of the gain on real code.
 * Each step has a tiny usual path and two large rare ones. Unaided, the compiler finds the steps
 * too large to inline. A profile shows it that the calls in run() are hot and the bulk is cold.
 *
 * Usage: inlining_load [ROUNDS]
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { INPUT_SIZE = 4096, DEFAULT_ROUNDS = 50000 };

static uint64_t table[64];

#define STIR(x, k)                                                                                 \
    (x) ^= (x) >> ((k) % 13 + 7);                                                                  \
    (x) *= UINT64_C(0x9e3779b97f4a7c15) + UINT64_C(2) * (k);                                       \
    table[((x) >> 9) & 63] += (x);
#define STIR4(x, k) STIR(x, k) STIR(x, (k) + 1) STIR(x, (k) + 2) STIR(x, (k) + 3)
#define STIR8(x, k) STIR4(x, k) STIR4(x, (k) + 4)
#define STIR12(x, k) STIR8(x, k) STIR4(x, (k) + 8)

uint64_t step_add(uint64_t state, unsigned byte);
uint64_t step_xor(uint64_t state, unsigned byte);
uint64_t step_subtract(uint64_t state, unsigned byte);
uint64_t run(const unsigned char *input, int size, uint64_t state);

uint64_t step_add(uint64_t state, unsigned byte)
{
    if (byte == 251) {
        STIR12(state, 1)
    }
    if (byte == 252) {
        STIR8(state, 21)
    }
    return state + byte;
}

uint64_t step_xor(uint64_t state, unsigned byte)
{
    if (byte == 253) {
        STIR12(state, 2)
    }
    if (byte == 254) {
        STIR8(state, 22)
    }
    return state ^ byte;
}

uint64_t step_subtract(uint64_t state, unsigned byte)
{
    if (byte == 249) {
        STIR12(state, 3)
    }
    if (byte == 250) {
        STIR8(state, 23)
    }
    return state - 3 * byte;
}

__attribute__((noinline)) uint64_t run(const unsigned char *input, int size, uint64_t state)
{
    for (int i = 0; i < size; i++) {
        unsigned byte = input[i];
        switch (byte & 7) {
        case 0:
            state = step_add(state, byte);
            state = step_xor(state, byte + 1);
            state = step_subtract(state, byte + 2);
            break;
        case 1:
            state = step_xor(state, byte) + 1;
            break;
        case 2:
            state = step_subtract(state, byte) + 2;
            break;
        case 3:
            state = step_add(state * 3, byte);
            break;
        case 4:
            state = step_xor(state * 5, byte);
            break;
        case 5:
            state = step_subtract(state * 7, byte);
            break;
        case 6:
            state = step_add(state >> 1, byte);
            break;
        default:
            state = step_xor(state >> 2, byte);
            break;
        }
    }
    return state;
}

int main(int argc, char **argv)
{
    static unsigned char input[INPUT_SIZE];
    uint32_t random = 1;
    for (int i = 0; i < INPUT_SIZE; i++) { /* all but one byte in 500 lead to case 0 */
        random = random * 1664525 + 1013904223;
        input[i] = (unsigned char)((random >> 8) % 500 ? (random >> 24) & 0x78 : random >> 24);
    }
    uint64_t state = 0;
    for (long rounds = argc > 1 ? atol(argv[1]) : DEFAULT_ROUNDS; rounds > 0; rounds--)
        state = run(input, INPUT_SIZE, state);
    printf("%" PRIx64 "\n", state + table[3]);
    return 0;
}
