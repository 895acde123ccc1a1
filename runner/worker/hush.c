#include "worker/hush.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>

#include "base/task.h"
#include "worker/queue.h"

static const char NAME[] = "hush";
static const double NOTICE_SECONDS = 0.02;

TicketFile hush_begin(void) {
    TicketFile hush;
    Error unheard = {0};
    Ticket ticket = {.state = TICKET_HOLDING, .began = clock_seconds()};
    if (ticket_create(&hush, queue_folder(), NAME, &ticket, &unheard))
        task_poll(NULL, 0, clock_seconds() + NOTICE_SECONDS);
    error_clear(&unheard);
    return hush;
}

void hush_end(TicketFile *hush) {
    ticket_destroy(hush);
}

static bool is_asked_for(void) {
    Tickets all;
    Error unreadable = {0};
    tickets_read(&all, queue_folder(), NAME, &unreadable);
    error_clear(&unreadable);
    bool asked = false;
    for (size_t i = 0; i < all.count; i++)
        asked |= clock_seconds() < all.items[i].ticket.began + HUSH_SECONDS;
    free(all.items);
    return asked;
}

// Afterwards it runs for as long as it stood, so timings on many cards cannot starve it.
void hush_obey(void *exempt_until, pid_t pid) {
    double *exempt = exempt_until, began = clock_seconds();
    if (began < *exempt || !is_asked_for()) return;
    kill(-pid, SIGSTOP);
    while (task_poll(NULL, 0, clock_seconds() + NOTICE_SECONDS) != POLL_CANCELLED &&
           clock_seconds() < began + HUSH_SECONDS && is_asked_for()) {
    }
    kill(-pid, SIGCONT);
    *exempt = clock_seconds() + fmin(clock_seconds() - began, HUSH_SECONDS);
}
