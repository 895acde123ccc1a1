#include "ui/keys.h"

#include <strings.h>

#define ACTION_ROW(name, key, second, keys, word, help) {key, second, keys, word, help},
const ActionInfo ACTION_INFO[ACTION_COUNT] = {ACTIONS(ACTION_ROW)};

Action action_for_key(int key) {
    Action action = 0;
    while (action < ACTION_COUNT && ACTION_INFO[action].key != key && ACTION_INFO[action].second != key)
        action++;
    return action;
}

Action action_for_word(const char *word) {
    for (Action action = 0; action < ACTION_COUNT; action++)
        if (ACTION_INFO[action].word && (strcasecmp(word, ACTION_INFO[action].word) == 0 ||
                                         (word[0] && !word[1] && action_for_key(word[0]) == action)))
            return action;
    return ACTION_COUNT;
}
