/* RLizard's sparse polynomials, as the lists that the core takes. No branch depends on a position or a sign.
 */
#ifndef TRELLIUM_RLIZARD_TERMS_H
#define TRELLIUM_RLIZARD_TERMS_H

#include <trellium/core.h>

enum { N = 1024, WEIGHT = 128, TERMS_BYTES = 2 * WEIGHT, POSITION_DRAW_BYTES = 32 };

typedef struct {
    uint32_t taken[N / 32], count;
    /* A draw that is not kept lands after the last term. */
    uint8_t terms[TERMS_BYTES + 2];
} term_list;

/* All ones or 0, hidden from the compiler so that it cannot become a branch. */
static inline uint32_t all_if(uint32_t condition) {
    __asm__("" : "+r"(condition));
    return -condition;
}

static inline void put_term(uint8_t *to, uint32_t term) {
    to[0] = (uint8_t)term;
    to[1] = (uint8_t)(term >> 8);
}

/* Adds a term unless the list is full or has its position, modulo N. Returns whether it did. */
static inline uint32_t offer(term_list *list, uint32_t position, uint32_t minus) {
    position %= N;
    uint32_t seen = 0;
    for (uint32_t i = 0; i < N / 32; i++) {
        uint32_t bit = 1u << position % 32 & all_if(i == position / 32);
        seen |= list->taken[i] & bit;
        list->taken[i] |= bit;
    }
    uint32_t kept = all_if(seen == 0) & all_if(list->count < WEIGHT) & 1;
    put_term(list->terms + 2 * list->count, 2 * position + minus);
    list->count += kept;
    return kept;
}

/* A private key has the minus terms' positions, rising, and then the others', falling. */
static inline uint32_t sorting_key(const uint8_t *term) {
    uint32_t position = (term[0] | (uint32_t)term[1] << 8) >> 1;
    return position ^ (all_if(~term[0] & 1) & (2 * N - 1));
}

/* Writes big-endian positions, and returns how many are of minus terms. The addresses show only the order in
 * which they were drawn. */
static inline uint8_t write_sorted(const term_list *list, uint8_t *output) {
    uint32_t minus = 0;
    for (const uint8_t *term = list->terms; term < list->terms + TERMS_BYTES; term += 2) {
        uint32_t key = sorting_key(term), rank = 0;
        for (const uint8_t *other = list->terms; other < list->terms + TERMS_BYTES; other += 2) {
            rank += (sorting_key(other) - key) >> 31;
        }
        output[2 * rank] = term[1] >> 1;
        output[2 * rank + 1] = (uint8_t)(term[1] << 7 | term[0] >> 1);
        minus += term[0] & 1;
    }
    return (uint8_t)minus;
}

/* The inverse. A position out of range stays so, for the core to refuse. */
static inline bool read_sorted(const uint8_t *input, uint32_t minus, uint8_t *terms) {
    for (uint32_t i = 0; i < WEIGHT; i++) {
        uint32_t position = (uint32_t)input[2 * i] << 8 | input[2 * i + 1];
        put_term(terms + 2 * i, 2 * position | (position & 0x8000) | (i - minus) >> 31);
    }
    return minus <= WEIGHT;
}

#endif
