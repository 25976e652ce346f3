/* Jobs: calls to the library that the host lists in the arena. */
#ifndef JOBS_H
#define JOBS_H

#include <stdbool.h>

#include "protocol.h"

/* Runs the jobs in this span back to back, and writes each one's report. If any is malformed, runs none and
 * returns false. */
bool jobs_run(protocol_span table);

#endif
