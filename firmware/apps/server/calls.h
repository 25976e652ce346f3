/* From a job to the function of the library that it names. */
#ifndef CALLS_H
#define CALLS_H

#include <trellium/core.h>

#include "protocol.h"

/* Whether the function's family has the job's parameter set. */
bool call_is_known(const protocol_job *job);

trellium_status call_run(const protocol_job *job, uint32_t *call_cycles);

/* Wipes the hash that jobs have left open. */
void calls_forget(void);

#endif
