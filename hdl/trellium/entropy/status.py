"""The bits of the source's status register, the lowest first."""

STATUS_FIELDS = {
    "present": "there is a noise source",
    "ready": "a word of samples has passed the tests",
    "failed": "a health test has failed since the last reset",
}
