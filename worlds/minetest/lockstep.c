/* Preloaded into Minetest. Each byte read from LOCKSTEP_FD lets it draw one frame, 50 ms on. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <netinet/in.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define ORIGINAL(name) \
    static __typeof__(name) *original; \
    if (!original) original = dlsym(RTLD_NEXT, #name)
#define BILLION 1000000000L

int XSync(void *display, int discard);

static __thread long drawn; /* frames; 0 in all threads but the one that draws */
static sem_t frames;

__attribute__((constructor)) static void begin(void) { sem_init(&frames, 0, 0); }

void glXSwapBuffers(void *display, unsigned long window) {
    ORIGINAL(glXSwapBuffers);
    int gate = atoi(getenv("LOCKSTEP_FD"));
    char byte = 0;
    original(display, window);
    XSync(display, 0); /* so that the frame is in the X server's file */
    sem_post(&frames);
    if (write(gate, &byte, 1) != 1 || read(gate, &byte, 1) != 1) _exit(0);
    XSync(display, 0); /* so that the step's input has arrived */
    drawn++;
}

/* The drawing thread's clock counts frames. The rest keep real time, or the connection lapses. */
int clock_gettime(clockid_t clock, struct timespec *now) {
    ORIGINAL(clock_gettime);
    static time_t first;
    int status = original(clock, now);
    if (clock != CLOCK_MONOTONIC_RAW || !drawn) return status;
    if (!first) first = now->tv_sec + 1;
    *now = (struct timespec){first + drawn / 20, drawn % 20 * (BILLION / 20)};
    return 0;
}

/* The server waits here for a packet, for up to 30 ms. It is made to wait for the frame instead,
 * so that it steps once in each, at once, and after the client has sent what it did. */
int sem_timedwait(sem_t *semaphore, const struct timespec *deadline) {
    ORIGINAL(sem_timedwait);
    static __thread char thread[16];
    if (!thread[0]) prctl(PR_GET_NAME, thread);
    if (strcmp(thread, "Server")) return original(semaphore, deadline);
    original(&frames, deadline);
    if (!sem_trywait(semaphore)) return 0;
    errno = ETIMEDOUT;
    return -1;
}

/* The server's port is drawn from the time, so games started in one second would share it. */
time_t time(time_t *result) {
    ORIGINAL(time);
    time_t now = original(NULL) + 1009L * getpid();
    if (result) *result = now;
    return now;
}

/* The setting bind_address covers the server's socket but not the client's. */
int bind(int socket, __CONST_SOCKADDR_ARG address, socklen_t size) {
    ORIGINAL(bind);
    if (address.__sockaddr__->sa_family != AF_INET) return original(socket, address, size);
    struct sockaddr_in loopback = *address.__sockaddr_in__;
    loopback.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return original(socket, &loopback, sizeof loopback);
}
