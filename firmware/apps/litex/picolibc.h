/* The configuration for the few files of picolibc that the firmware compiles. */
#define _HAVE_ATTRIBUTE_ALWAYS_INLINE
#define _HAVE_ATTRIBUTE_GNU_INLINE
#define _HAVE_NO_BUILTIN_ATTRIBUTE
#define TINY_STDIO
