#include "ui/pictures/step.h"

#include "base/fields.h"
#include "sim/lanes.h"
#include "ui/pictures/listing.h"

static Step read_step(const json_t *description, uint32_t existing) {
    return (Step){
        .line = (int)field_integer(description, "line"),
        .instructions = field_integer(description, "instructions"),
        .event = field_is(description, "event", "barrier")    ? EVENT_BARRIER
                 : field_is(description, "event", "exchange") ? EVENT_EXCHANGE
                 : field_is(description, "event", "exit")     ? EVENT_EXIT
                                                              : EVENT_NONE,
        .existing = existing,
        .active = (uint32_t)field_integer(description, "active"),
        .held = (uint32_t)field_integer(description, "held"),
        .finished = (uint32_t)field_integer(description, "finished"),
        .faulty = (uint32_t)field_integer(description, "faulty"),
    };
}

Step *step_read_all(const json_t *warp, size_t *count) {
    const json_t *descriptions = json_object_get(warp, "steps");
    uint32_t existing = (uint32_t)field_integer(warp, "lanes");
    *count = json_array_size(descriptions);
    Step *steps = alloc_zeroed(*count, sizeof *steps), before = {.active = existing};
    for (size_t i = 0; i < *count; before = steps[i++]) {
        Step *step = &steps[i];
        *step = read_step(json_array_get(descriptions, i), existing);
        step->exited = step->finished & ~before.finished;
        step->dropped = before.active & ~step->active & ~step->finished;
        step->woken = step->active & ~before.active;
    }
    return steps;
}

bool step_is_change(const Step *step) {
    return step->dropped || step->woken || step->exited || step->faulty || step->event == EVENT_BARRIER;
}

static bool takes_other_path(const Step *step) {
    return step->woken == step->active;
}

static void add_count(Text *note, uint32_t lanes, const char *one, const char *several) {
    unsigned count = lanes_count(lanes);
    const char *noun = note->length ? "" : count == 1 ? "lane " : "lanes ";
    if (count)
        text_format(note, "%s%u %s%s", note->length ? ", " : "", count, noun, count == 1 ? one : several);
}

char *step_note(const Step *step) {
    static const char *const EVENTS[] = {"", "barrier", "exchange", "exit"};
    Text note = {0};
    if (takes_other_path(step)) {
        text_add(&note, "the other path");
    } else {
        add_count(&note, step->woken, "rejoins", "rejoin");
        add_count(&note, step->dropped, "goes idle", "go idle");
        add_count(&note, step->exited, "exits", "exit");
    }
    if (step->event && !(step->event == EVENT_EXIT && step->exited))
        text_format(&note, "%s%s", note.length ? ", " : "", EVENTS[step->event]);
    return text_take(&note);
}

// A long list of lanes is easier to read from the picture.
static void add_sentence(Text *text, uint32_t lanes, const char *one, const char *several, const char *rest) {
    enum { LONGEST_LIST = 24 };
    if (!lanes) return;
    AUTO_FREE char *list = listing_lanes(lanes);
    if (strlen(list) > LONGEST_LIST)
        text_format(text, " %u lanes %s%s", lanes_count(lanes), several, rest);
    else
        text_format(text, " L%s %s%s", list + 1, lanes_count(lanes) == 1 ? one : several, rest);
}

static void explain_change(Text *text, const Step *step) {
    if (takes_other_path(step)) {
        add_sentence(text, step->active, "has its", "have their",
                     " turn: a warp runs one path of a branch at a time.");
        return;
    }
    add_sentence(text, step->woken, "rejoins", "rejoin", " here, where the paths meet.");
    add_sentence(text, step->dropped, "has no part in this and sits", "have no part in this and sit",
                 " idle: a warp runs one instruction at a time for all its lanes.");
    add_sentence(text, step->exited, "has", "have", " nothing left to do, so the warp goes on with fewer.");
    if (!step->woken && !step->dropped && !step->exited)
        add_sentence(text, step->existing & ~step->active & ~step->finished & ~step->held, "is", "are",
                     " still idle.");
}

char *step_explain(const Step *step) {
    static const char *const EVENTS[] = {"", " At the barrier the warp waits for the rest of its block.",
                                         " The lanes meet here, to exchange values or to work together.",
                                         " Then they exit."};
    Text text = {0};
    unsigned active = lanes_count(step->active);
    text_format(&text, "%s%u lane%s %lld instruction%s.", active == LANES ? "all " : "", active,
                active == 1 ? " runs" : "s run", step->instructions,
                listing_plural((double)step->instructions));
    explain_change(&text, step);
    add_sentence(&text, step->held, "is", "are", " held elsewhere, waiting for these.");
    add_sentence(&text, step->faulty, "uses", "use", " a bad address.");
    text_add(&text, EVENTS[step->event]);
    return text_take(&text);
}
