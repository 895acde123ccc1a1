// Turns the words of a mnemonic into the fields of a form.
#include <string.h>

#include "sim/isa/form.h"

enum { LT = ORDER_LESS, EQ = ORDER_EQUAL, GT = ORDER_GREATER, UNORDERED = ORDER_NONE };

typedef struct {
    const char *name;
    unsigned flags, comparison;
    RealRounding rounding;
    IsaMode mode;
} Modifier;

// Words that only pick a row of the opcode table, or that name the default, are not here.
static const Modifier modifiers[] = {
    {"rz", .rounding = ROUND_TO_ZERO},
    {"rm", .rounding = ROUND_DOWN},
    {"rp", .rounding = ROUND_UP},
    {"rna", .rounding = ROUND_NEAREST_AWAY},
    {"rni", .flags = FLAG_INTEGRAL},
    {"rzi", .flags = FLAG_INTEGRAL, .rounding = ROUND_TO_ZERO},
    {"rmi", .flags = FLAG_INTEGRAL, .rounding = ROUND_DOWN},
    {"rpi", .flags = FLAG_INTEGRAL, .rounding = ROUND_UP},
    {"ftz", .flags = FLAG_FTZ},
    {"sat", .flags = FLAG_SAT},
    {"satfinite", .flags = FLAG_SATFINITE},
    {"relu", .flags = FLAG_RELU},
    {"NaN", .flags = FLAG_NAN},
    {"xorsign", .flags = FLAG_XORSIGN},
    {"cc", .flags = FLAG_CARRY_OUT},
    {"clamp", .flags = FLAG_CLAMP},
    {"l", .flags = FLAG_LEFT},
    {"shiftamt", .flags = FLAG_SHIFTAMT},
    {"po", .flags = FLAG_PLUS_ONE},
    {"shr7", .flags = FLAG_SHR7},
    {"shr15", .flags = FLAG_SHR15},
    {"hi", .flags = FLAG_HI, .comparison = GT},
    {"lo", .comparison = LT},
    {"ls", .comparison = LT | EQ},
    {"hs", .comparison = GT | EQ},
    {"eq", .comparison = EQ},
    {"ne", .comparison = LT | GT},
    {"lt", .comparison = LT},
    {"le", .comparison = LT | EQ},
    {"gt", .comparison = GT},
    {"ge", .comparison = GT | EQ},
    {"equ", .comparison = EQ | UNORDERED},
    {"neu", .comparison = LT | GT | UNORDERED},
    {"ltu", .comparison = LT | UNORDERED},
    {"leu", .comparison = LT | EQ | UNORDERED},
    {"gtu", .comparison = GT | UNORDERED},
    {"geu", .comparison = GT | EQ | UNORDERED},
    {"num", .comparison = LT | EQ | GT},
    {"nan", .comparison = UNORDERED},
    {"and", .mode = MODE_AND},
    {"or", .mode = MODE_OR},
    {"xor", .mode = MODE_XOR},
    {"add", .mode = MODE_ADD},
    {"min", .mode = MODE_MIN},
    {"max", .mode = MODE_MAX},
    {"f4e", .mode = MODE_F4E},
    {"b4e", .mode = MODE_B4E},
    {"rc8", .mode = MODE_RC8},
    {"ecl", .mode = MODE_ECL},
    {"ecr", .mode = MODE_ECR},
    {"rc16", .mode = MODE_RC16},
    {"finite", .mode = MODE_FINITE},
    {"infinite", .mode = MODE_INFINITE},
    {"number", .mode = MODE_NUMBER},
    {"notanumber", .mode = MODE_NOT_A_NUMBER},
    {"normal", .mode = MODE_NORMAL},
    {"subnormal", .mode = MODE_SUBNORMAL},
    {"up", .mode = MODE_UP},
    {"down", .mode = MODE_DOWN},
    {"bfly", .mode = MODE_BFLY},
    {"idx", .mode = MODE_IDX},
    {"all", .mode = MODE_ALL},
    {"any", .mode = MODE_ANY},
    {"uni", .mode = MODE_UNI},
};

bool isa_word_in(const char *word, const char *list, char separator) {
    size_t length = strlen(word);
    if (length == 0) return false;
    for (const char *at = list; (at = strstr(at, word)); at++)
        if ((at == list || at[-1] == separator) && (at[length] == separator || at[length] == '\0'))
            return true;
    return false;
}

static void apply(IsaForm *form, const char *word) {
    for (const Modifier *modifier = modifiers; modifier < modifiers + COUNT_OF(modifiers); modifier++) {
        if (modifier->name[0] != word[0] || strcmp(modifier->name, word) != 0) continue;
        form->flags |= modifier->flags;
        form->comparison |= modifier->comparison;
        if (modifier->rounding) form->rounding = modifier->rounding;
        if (modifier->mode) form->mode = modifier->mode;
        return;
    }
}

bool isa_read_modifiers(const PtxMnemonic *mnemonic, IsaForm *form) {
    const IsaOpcode *opcode = form->opcode;
    const char *required = strchrnul(opcode->name, '.');
    int missing = 0;
    for (const char *at = required; *at; at++) missing += *at == '.';
    for (unsigned i = 0; i < mnemonic->modifier_count; i++) {
        const char *word = mnemonic->modifiers[i];
        if (isa_word_in(word, opcode->types, ' ')) continue;
        if (isa_word_in(word, required, '.'))
            missing--;
        else if (!isa_word_in(word, opcode->options, ' '))
            return false;
        apply(form, word);
    }
    return missing == 0;
}
