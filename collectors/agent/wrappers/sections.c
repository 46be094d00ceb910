/* Recognises the code with which libgomp enters a critical section. */
#include "runtimes.h"

#include <string.h>

#ifdef __x86_64__
/* Reads no further than the bytes match, and so never past the function's end. */
static int skip(const unsigned char** code, const char* instruction, size_t size)
{
    for (size_t index = 0; index < size; ++index) {
        if ((*code)[index] != (unsigned char)instruction[index])
            return 0;
    }
    *code += size;
    return 1;
}
#define SKIP(instruction) skip(&code, instruction, sizeof(instruction) - 1)

int* dwell_word_taken_by(const void* function)
{
    const unsigned char* code = function;
    if (code == NULL)
        return NULL;
    SKIP("\xf3\x0f\x1e\xfa"); /* endbr64 */
    if (!SKIP("\x31\xc0"
              "\xba\x01\0\0\0"
              "\xf0\x0f\xb1")) /* eax = 0, edx = 1, lock cmpxchg edx with: */
        return NULL;
    int* word = DWELL_WORD_IN_ARGUMENT;
    if (SKIP("\x15")) { /* a word relative to the next instruction */
        int32_t distance = 0;
        memcpy(&distance, code, sizeof distance);
        code += sizeof distance;
        word = (int*)(code + distance);
    } else if (!SKIP("\x17")) { /* the word at rdi */
        return NULL;
    }
    return SKIP("\x75\x01\xc3") ? word : NULL; /* return if that worked */
}
#else
int* dwell_word_taken_by(const void* function)
{
    (void)function;
    return NULL;
}
#endif
