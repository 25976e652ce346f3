/* A check returns NULL, or the text of the condition that failed. */
#ifndef CHECKS_H
#define CHECKS_H

#define WHOLE(array) array, sizeof array
#define EXPECT(condition)                                                                                    \
    do {                                                                                                     \
        if (!(condition)) {                                                                                  \
            return #condition;                                                                               \
        }                                                                                                    \
    } while (0)

const char *signing_halves(void);
const char *open_hash(void);
const char *pqclean_kem(void);
const char *pqclean_sign(void);

#endif
