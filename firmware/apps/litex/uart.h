/* LiteX's UART or the small SoC's, polled. */
#ifndef UART_H
#define UART_H

#include <stdint.h>

#include "soc.h"

#define UART_CSR(address) (*(volatile uint32_t *)(address))
#define UART_EVENT_RECEIVED 2

static inline uint8_t uart_read(void) {
    while (UART_CSR(SOC_UART_RXEMPTY)) {
    }
    uint8_t byte = (uint8_t)UART_CSR(SOC_UART_RXTX);
    UART_CSR(SOC_UART_EV_PENDING) = UART_EVENT_RECEIVED;
    return byte;
}

static inline void uart_write(uint8_t byte) {
    while (UART_CSR(SOC_UART_TXFULL)) {
    }
    UART_CSR(SOC_UART_RXTX) = byte;
}

#endif
