#include "judge/seat.h"

#include <string.h>

#include "base/file.h"
#include "site/site.h"

// Longer than the usual time limit, so that an endless loop is told apart as one.
enum { USUAL_LEASE_SECONDS = SUBMISSION_DEFAULT_SECONDS + 10, MOST_RETRIES = 8 };

static double lease_of(const Seat *seat) {
    if (seat->lease_seconds > 0) return seat->lease_seconds;
    return site_get()->turn_seconds > 0 ? site_get()->turn_seconds : USUAL_LEASE_SECONDS;
}

void seat_choose(Seat *seat) {
    seat->card =
        site_get()->launcher.count ? NULL : gpu_least_busy(&seat->submission->lab->gpu, seat->refused);
}

typedef struct {
    const Seat *seat;
    bool *announced;
} Wait;

static void announce_place(const void *context, size_t place) {
    const Wait *wait = context;
    AUTO_FREE char *position = place == 1 ? alloc_string("next") : alloc_format("number %zu", place);
    AUTO_FREE char *line = alloc_format("Waiting for the GPU%s: you are %s in the queue",
                                        wait->seat->exclusive ? " to be free" : "", position);
    submission_announce(wait->seat->submission, line);
    *wait->announced = true;
}

static char *purpose_of(const Seat *seat) {
    return alloc_format("%s %s", seat->activity ? seat->activity : "run", path_name(seat->submission->path));
}

bool seat_stand_by(Seat *seat) {
    if (!seat->card) return false;
    AUTO_FREE char *purpose = purpose_of(seat);
    Queue queue = gpu_queue(seat->card);
    seat->turn =
        queue_stand_by(&queue, &(TurnRequest){seat->exclusive, purpose, .lease_seconds = lease_of(seat)});
    return seat->standing_by = seat->turn != NULL;
}

bool seat_confirm(Seat *seat) {
    bool confirmed = seat->standing_by && turn_confirm(seat->turn);
    seat->standing_by = false;
    return confirmed;
}

bool seat_take(Seat *seat, Error *error) {
    seat->setback = SETBACK_NONE;
    if (!seat->card) seat_choose(seat);
    if (!seat->card) return true;
    AUTO_FREE char *purpose = purpose_of(seat);
    Queue queue = gpu_queue(seat->card);
    bool announced = false;
    Wait wait = {seat, &announced};
    seat->turn = queue_wait(
        &queue, &(TurnRequest){seat->exclusive, purpose, lease_of(seat), announce_place, &wait}, error);
    if (seat->turn && announced) submission_announce(seat->submission, "Running");
    return seat->turn != NULL;
}

void seat_guard(Seat *seat, pid_t pid) {
    if (seat->turn) turn_guard(seat->turn, pid);
}

bool seat_is_wanted(const Seat *seat) {
    return seat->turn && turn_is_wanted(seat->turn);
}

void seat_leave(Seat *seat) {
    turn_end(seat->turn);
    seat->turn = NULL;
    seat->standing_by = false;
}

bool seat_kept(Seat *seat, Error *error) {
    TicketState state = seat->turn ? turn_state(seat->turn) : TICKET_HOLDING;
    if (state != TICKET_SILENCED && state != TICKET_OVERDUE) return true;
    if (error->message && error->fault == FAULT_INTERRUPTED) return false;
    seat->setback = state == TICKET_SILENCED ? SETBACK_SUSPENDED : SETBACK_OVERDUE;
    if (state == TICKET_SILENCED) return error_set(error, "the GPU was given up while cudalab was suspended");
    return error_set(error, "it had held the GPU for the %g seconds that a turn may last while others wait",
                     lease_of(seat));
}

bool seat_is_shared(const Seat *seat) {
    return seat->card && !seat->exclusive && gpu_queue(seat->card).capacity > 1;
}

bool seat_heed(Seat *seat, const char *complaint, Error *error) {
    bool full = strstr(complaint, "out of memory") || strstr(complaint, "no memory free");
    if (!full && !strstr(complaint, "busy or unavailable")) return true;
    seat->setback = full && seat_is_shared(seat) ? SETBACK_CROWDED : SETBACK_REFUSED;
    return error_set(error, "the GPU is %s; `nvidia-smi` shows what is using it",
                     full ? "out of memory" : "busy, and admits no other process");
}

static bool move_to_another_card(Seat *seat) {
    const Gpu *gpu = &seat->submission->lab->gpu;
    if (!seat->card) return false;
    seat->refused |= UINT64_C(1) << (seat->card - gpu->cards);
    return gpu_least_busy(gpu, seat->refused) != NULL;
}

bool seat_retry(Seat *seat, Error *error) {
    seat_leave(seat);
    Setback setback = seat->setback;
    bool hopeful = setback == SETBACK_SUSPENDED || setback == SETBACK_CROWDED ||
                   (setback == SETBACK_REFUSED && move_to_another_card(seat));
    if (!hopeful || error->fault == FAULT_INTERRUPTED || seat->retries++ == MOST_RETRIES) return false;
    seat->exclusive |= setback == SETBACK_CROWDED;
    seat->setback = SETBACK_NONE;
    seat->card = NULL;
    error_clear(error);
    return true;
}
