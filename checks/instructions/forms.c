#include "instructions/forms.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CHOICES = 9 };

typedef struct {
    const char *start;
    size_t length;
} Choice;

// One line of the file, part of the way through its alternatives.
typedef struct {
    Forms *forms;
    Form model;
    Choice choices[MAX_CHOICES];
    Error *error;
} Expansion;

static bool add_register(Form *form, bool is_output, const char *kind, Text *body) {
    if (is_output) {
        if (form->output_count == FORM_MAX_OUTPUTS) return false;
        text_format(body, "out%u", form->output_count);
        return (form->output_types[form->output_count++] = ptx_type_named(kind)) != PTX_NO_TYPE;
    }
    if (form->input_count == FORM_MAX_INPUTS) return false;
    unsigned index = form->input_count++;
    text_format(body, "in%u", index);
    return input_kind_named(kind, &form->inputs[index], &form->input_types[index]);
}

// Replaces each =type and ?kind, and their *N, with registers.
static bool name_registers(Form *form, Error *error) {
    AUTO_TEXT Text body = {0};
    for (char *at = form->text; *at;) {
        if (*at != '=' && *at != '?') {
            text_append(&body, at++, 1);
            continue;
        }
        bool is_output = *at++ == '=';
        AUTO_FREE char *kind = alloc_substring(at, strspn(at, "abcdefghijklmnopqrstuvwxyz0123456789_"));
        at += strlen(kind);
        for (long left = *at == '*' ? strtol(at + 1, &at, 10) : 1; left > 0; left--) {
            if (!add_register(form, is_output, kind, &body))
                return error_set(error, "`%s` is unknown, or one register too many, in: %s", kind,
                                 form->text);
            if (left > 1) text_add(&body, ", ");
        }
    }
    text_add(&body, ";\n");
    form->body = text_take(&body);
    return true;
}

static bool expand(Expansion *expansion, const char *done, const char *rest, unsigned depth) {
    AUTO_TEXT Text text = {0};
    text_add(&text, done);
    for (; *rest && *rest != '<'; rest++) {
        unsigned earlier = *rest == '$' ? (unsigned)(rest[1] - '1') : depth;
        Choice choice = earlier < depth ? expansion->choices[earlier] : (Choice){rest, 1};
        text_append(&text, choice.start, choice.length);
        rest += earlier < depth;
    }
    if (!*rest) {
        Form *form = ARRAY_PUSH(expansion->forms->items, expansion->forms->count);
        *form = expansion->model;
        form->text = text_take(&text);
        return name_registers(form, expansion->error);
    }
    const char *close = strchr(rest, '>');
    if (!close || depth == MAX_CHOICES) return error_set(expansion->error, "bad alternatives: %s", rest);
    while (rest < close) {
        Choice choice = expansion->choices[depth] = (Choice){rest + 1, strcspn(rest + 1, ",>")};
        AUTO_FREE char *longer = alloc_format("%s%.*s", text_view(&text), (int)choice.length, choice.start);
        if (!expand(expansion, longer, close + 1, depth + 1)) return false;
        rest += choice.length + 1;
    }
    return true;
}

static bool add_line(Forms *forms, char *line, Error *error) {
    Expansion expansion = {.forms = forms, .error = error};
    if (*line == '~') {
        expansion.model.relative_error = exp2(-strtod(line + 1, &line));
        if (*line == ',') expansion.model.absolute_error = exp2(-strtod(line + 1, &line));
    }
    return expand(&expansion, "", line + strspn(line, " "), 0);
}

bool forms_load(Forms *forms, Error *error) {
    FILE *file = fopen(FORMS_PATH, "r");
    if (!file) return error_errno(error, "cannot read %s", FORMS_PATH);
    AUTO_FREE char *line = NULL;
    bool loaded = true;
    for (size_t capacity = 0; loaded && getline(&line, &capacity, file) > 0;) {
        line[strcspn(line, "#\n")] = '\0';
        if (*line) loaded = add_line(forms, line, error);
    }
    fclose(file);
    return loaded;
}

void forms_free(Forms *forms) {
    for (size_t i = 0; i < forms->count; i++) {
        free(forms->items[i].text);
        free(forms->items[i].body);
    }
    free(forms->items);
    *forms = (Forms){0};
}

unsigned form_register_bits(PtxType type) {
    return ptx_type_bits(type) == 8 ? 16 : ptx_type_bits(type);
}

static void declare(Text *ptx, const char *prefix, const PtxType *types, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        if (types[i] == PTX_PRED)
            text_format(ptx, ".reg .pred %s%u;\n", prefix, i);
        else
            text_format(ptx, ".reg .b%u %s%u;\n", form_register_bits(types[i]), prefix, i);
    }
}

void form_declare_registers(const Form *form, Text *ptx) {
    text_add(ptx, ".reg .b64 tile, global_cell, shared_cell;\n");
    declare(ptx, "in", form->input_types, form->input_count);
    declare(ptx, "out", form->output_types, form->output_count);
}
