/* Does as many rounds of each kind of call as a line of input says, and then answers with a line. */
#include <dwell/dwell.h>

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void doRound(void)
{
    DWELL_FRAME("round");
    DWELL_ZONE("outer");
    DWELL_COUNT("reads", "all", 0, 2);
    DWELL_THROUGHPUT("writes", "all", 1, 4096);
    DWELL_QUEUE("depth", "submit", 0, 7);
    DWELL_COUNT("[odd,\033[31m%s \xe6\x97\xa5\xff]", "all", 0, 1);
    DWELL_REQUEST_BEGIN("fetch", 0, 1);
    DWELL_REQUEST_STEP("fetch", "device", 0, 1);
    DWELL_REQUEST_END("fetch", 0, 1);
    DWELL_ZONE("middle");
    DWELL_ZONE("inner");
}

int main(void)
{
    dwell_define_node("reads", "disk", NULL, 0, 1);
    dwell_define_node("writes", "disk", NULL, 0, 1);
    char line[32] = "0";
    do {
        if (line[0] == 'b')
            DWELL_REQUEST_BEGIN("straddling", 0, 1);
        if (line[0] == 'e')
            DWELL_REQUEST_END("straddling", 0, 1);
        for (long left = strtol(line, NULL, 10); left > 0; --left)
            doRound();
        printf("%d\n", getpid());
        fflush(stdout);
    } while (fgets(line, sizeof line, stdin) != NULL);
    return 0;
}
