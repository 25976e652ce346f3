#include <trellium/sha3.h>

#include "launch.h"

enum { STATE_BYTES = TRELLIUM_SHAKE128_STATE_BYTES, SHA3_SUFFIX = 0x06, LAST_PADDING_BIT = 0x80 };

static const trellium_sha3 *uncustomised(const trellium_sha3 *function) {
    return function == &trellium_cshake128   ? &trellium_shake128
           : function == &trellium_cshake256 ? &trellium_shake256
                                             : function;
}

static bool is_extendable(const trellium_sha3 *function) {
    return function->suffix != SHA3_SUFFIX;
}

/* A SHA-3 digest is half the capacity. */
static bool can_give(const trellium_sha3 *function, size_t length) {
    return is_extendable(function) || length == (size_t)(STATE_BYTES - function->rate) / 2;
}

static trellium_buffer bytes_of(const trellium_sha3_context *hash) {
    return (trellium_buffer){hash, sizeof *hash};
}

static trellium_status close_on_error(trellium_sha3_context *hash, trellium_status status) {
    return wipe_on_error(hash, sizeof *hash, status);
}

static trellium_status check_open(const trellium_sha3_context *hash, trellium_buffer buffer) {
    return is_busy()                         ? TRELLIUM_BUSY
           : !hash->function                 ? TRELLIUM_BAD_ACCESS
           : overlap(bytes_of(hash), buffer) ? TRELLIUM_OVERLAP
                                             : TRELLIUM_OK;
}

static trellium_buffer saved_state(const trellium_sha3_context *hash) {
    return (trellium_buffer){hash->states[hash->current], hash->has_state ? STATE_BYTES : 0};
}

static trellium_buffer next_state(trellium_sha3_context *hash) {
    hash->current ^= 1;
    hash->has_state = true;
    return (trellium_buffer){hash->states[hash->current], STATE_BYTES};
}

/* Runs `absorb` or `finish` on the state, the bytes that wait, and then `data`. */
static trellium_status resume(trellium_sha3_context *hash, const trellium_program *program,
                              trellium_buffer state, trellium_buffer data, trellium_buffer output) {
    const trellium_buffer buffers[] = {state, {hash->block, hash->held}, data, output};
    hash->held = 0;
    return finish(LAUNCH_STREAMED(program, buffers, 1, ANY_BUFFER));
}

static trellium_status absorb_blocks(trellium_sha3_context *hash, const uint8_t *data, size_t length) {
    trellium_buffer state = saved_state(hash);
    return resume(hash, hash->function->absorb, state, (trellium_buffer){data, length}, next_state(hash));
}

static trellium_status absorb(trellium_sha3_context *hash, const uint8_t *data, size_t length) {
    size_t rate = hash->function->rate;
    while (length >= rate - hash->held) {
        size_t taken = least(length, TRELLIUM_LONGEST_RUN);
        taken -= (hash->held + taken) % rate;
        trellium_status status = absorb_blocks(hash, data, taken);
        if (status != TRELLIUM_OK) {
            return status;
        }
        data += taken;
        length -= taken;
    }
    if (length) {
        __builtin_memcpy(hash->block + hash->held, data, length);
        hash->held += length;
    }
    return TRELLIUM_OK;
}

static void fill_block_with_zeros(trellium_sha3_context *hash) {
    __builtin_memset(hash->block + hash->held, 0, hash->function->rate - hash->held);
    hash->held = hash->function->rate;
}

/* FIPS 202, Algorithm 9. */
static trellium_status pad(trellium_sha3_context *hash) {
    hash->block[hash->held++] = hash->function->suffix;
    fill_block_with_zeros(hash);
    hash->block[hash->held - 1] |= LAST_PADDING_BIT;
    hash->squeezing = true;
    return absorb_blocks(hash, NULL, 0);
}

static trellium_status squeeze(trellium_sha3_context *hash, uint8_t *output, size_t length) {
    size_t rate = hash->function->rate;
    trellium_status status = hash->squeezing ? TRELLIUM_OK : pad(hash);
    while (status == TRELLIUM_OK && length) {
        size_t given;
        if (hash->held) {
            given = least(length, hash->held);
            __builtin_memcpy(output, hash->states[hash->current] + rate - hash->held, given);
            hash->held -= given;
        } else {
            /* The new state starts with one more block. */
            given = least(length - 1, TRELLIUM_LONGEST_RUN) / rate * rate;
            trellium_buffer state = saved_state(hash);
            const trellium_buffer buffers[] = {state, {output, given}, next_state(hash)};
            status = finish(LAUNCH_STREAMED(hash->function->squeeze, buffers, 2, ANY_BUFFER));
            hash->held = rate;
        }
        output += given;
        length -= given;
    }
    return status;
}

/* SP 800-185, section 2.3.1: left_encode. */
static trellium_status absorb_number(trellium_sha3_context *hash, uint64_t number) {
    uint8_t encoded[1 + sizeof number], *const end = encoded + sizeof encoded, *start = end;
    do {
        *--start = (uint8_t)number;
    } while (number >>= 8);
    start[-1] = (uint8_t)(end - start);
    return absorb(hash, start - 1, start[-1] + 1u);
}

/* Section 2.3.2: encode_string. */
static trellium_status absorb_string(trellium_sha3_context *hash, const uint8_t *text, size_t length) {
    trellium_status status = absorb_number(hash, (uint64_t)length * 8);
    return status == TRELLIUM_OK ? absorb(hash, text, length) : status;
}

void trellium_sha3_begin(trellium_sha3_context *hash, const trellium_sha3 *function) {
    *hash = (trellium_sha3_context){.function = uncustomised(function)};
}

/* Section 3.3. */
trellium_status trellium_sha3_begin_custom(trellium_sha3_context *hash, const trellium_sha3 *function,
                                           const uint8_t *name, size_t name_length,
                                           const uint8_t *customisation, size_t customisation_length) {
    if (is_busy()) {
        return TRELLIUM_BUSY;
    }
    trellium_sha3_begin(hash, function);
    if (!name_length && !customisation_length) {
        return TRELLIUM_OK;
    }
    if (hash->function == function) {
        return close_on_error(hash, TRELLIUM_BAD_LENGTH);
    }
    hash->function = function;
    trellium_status status = absorb_number(hash, function->rate);
    THEN(status, absorb_string(hash, name, name_length));
    THEN(status, absorb_string(hash, customisation, customisation_length));
    if (hash->held) {
        fill_block_with_zeros(hash);
        THEN(status, absorb_blocks(hash, NULL, 0));
    }
    return close_on_error(hash, status);
}

trellium_status trellium_sha3_absorb(trellium_sha3_context *hash, const uint8_t *data, size_t length) {
    trellium_status status = check_open(hash, (trellium_buffer){data, length});
    THEN(status, hash->squeezing ? TRELLIUM_BAD_ACCESS : absorb(hash, data, length));
    return close_on_error(hash, status);
}

static trellium_status conclude(trellium_sha3_context *hash, trellium_status status, trellium_buffer output) {
    return status == TRELLIUM_OK ? status
                                 : close_on_error(hash, trellium_refuse(status, bytes_of(hash), output));
}

trellium_status trellium_sha3_squeeze(trellium_sha3_context *hash, uint8_t *output, size_t length) {
    trellium_buffer buffer = {output, length};
    trellium_status status = check_open(hash, buffer);
    THEN(status, is_extendable(hash->function) ? squeeze(hash, output, length) : TRELLIUM_BAD_ACCESS);
    return conclude(hash, status, buffer);
}

trellium_status trellium_sha3_finish(trellium_sha3_context *hash, uint8_t *output, size_t length) {
    trellium_buffer buffer = {output, length};
    trellium_status status = check_open(hash, buffer);
    THEN(status, can_give(hash->function, length) ? TRELLIUM_OK : TRELLIUM_BAD_LENGTH);
    THEN(status, hash->squeezing || length > TRELLIUM_LONGEST_RUN
                     ? squeeze(hash, output, length)
                     : resume(hash, hash->function->finish, saved_state(hash), NO_BYTES, buffer));
    if (status == TRELLIUM_OK) {
        trellium_wipe(hash, sizeof *hash);
    }
    return conclude(hash, status, buffer);
}

/* Out of line, so that only this path has a context on its stack. */
NEVER_INLINE trellium_status digest_in_steps(const trellium_sha3 *function, trellium_buffer name,
                                             trellium_buffer customisation, trellium_buffer data,
                                             trellium_buffer digest) {
    trellium_sha3_context hash;
    const trellium_buffer inputs[] = {name, customisation, data};
    for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++) {
        if (overlap(inputs[i], digest)) {
            return trellium_refuse(TRELLIUM_OVERLAP, inputs[i], digest);
        }
    }
    trellium_status status = trellium_sha3_begin_custom(&hash, function, name.data, name.length,
                                                        customisation.data, customisation.length);
    THEN(status, trellium_sha3_absorb(&hash, data.data, data.length));
    THEN(status, trellium_sha3_finish(&hash, (uint8_t *)digest.data, digest.length));
    return status == TRELLIUM_OK ? status : trellium_refuse(status, data, digest);
}

trellium_status trellium_sha3_digest_start(const trellium_sha3 *function, const uint8_t *data,
                                           size_t data_length, uint8_t *digest, size_t digest_length) {
    const trellium_buffer buffers[] = {{data, data_length}, {digest, digest_length}};
    if (RARELY(!can_give(function, digest_length))) {
        return trellium_refuse(TRELLIUM_BAD_LENGTH, buffers[0], buffers[1]);
    }
    if (RARELY(data_length > TRELLIUM_LONGEST_RUN || digest_length > TRELLIUM_LONGEST_RUN)) {
        return digest_in_steps(function, NO_BYTES, NO_BYTES, buffers[0], buffers[1]);
    }
    return LAUNCH_STREAMED(uncustomised(function)->digest, buffers, 1, ANY_BUFFER);
}

trellium_status trellium_sha3_digest(const trellium_sha3 *function, const uint8_t *data, size_t data_length,
                                     uint8_t *digest, size_t digest_length) {
    return finish(trellium_sha3_digest_start(function, data, data_length, digest, digest_length));
}

trellium_status trellium_sha3_digest_custom(const trellium_sha3 *function, const uint8_t *name,
                                            size_t name_length, const uint8_t *customisation,
                                            size_t customisation_length, const uint8_t *data,
                                            size_t data_length, uint8_t *digest, size_t digest_length) {
    if (!name_length && !customisation_length) {
        return trellium_sha3_digest(function, data, data_length, digest, digest_length);
    }
    return digest_in_steps(function, (trellium_buffer){name, name_length},
                           (trellium_buffer){customisation, customisation_length},
                           (trellium_buffer){data, data_length}, (trellium_buffer){digest, digest_length});
}
