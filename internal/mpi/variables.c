//go:build cgo

/* The library's control variables, through MPI's tool interface, and the forcing of an algorithm by them. */
#include <string.h>

#include "shim.h"

/* These are bound only when asked for, so that a library without them can do all else. */
static struct {
#define X(name, parameters) int(*name) parameters;
    PF_TOOL_FUNCTIONS(X)
#undef X
} tool;

static int start(void) {
    static int is_started;
    int provided;
    void *symbol;
    if (is_started)
        return 1;
#define X(name, parameters)                         \
    if ((symbol = pf_symbol("MPI_" #name)) == NULL) \
        return 0;                                   \
    memcpy(&tool.name, &symbol, sizeof symbol);
    PF_TOOL_FUNCTIONS(X)
#undef X
    is_started = tool.T_init_thread((int)mpi.THREAD_SINGLE, &provided) == 0;
    return is_started;
}

/* Reads a variable into a buffer of PF_MAX_TEXT bytes or, if value is not NULL, writes an int to it. */
static int access_variable(int index, void *buffer, const int *value) {
    Handle handle = 0;
    int count = 0;
    TRY(tool.T_cvar_handle_alloc(index, NULL, &handle, &count));
    int code = PF_NO_MEMORY;
    if (value != NULL)
        code = tool.T_cvar_write(handle, value);
    else if (count < PF_MAX_TEXT / 2)
        code = tool.T_cvar_read(handle, buffer);
    tool.T_cvar_handle_free(&handle);
    return code;
}

static Handle enumeration;

int pf_variable(const char *name, struct pf_variable *v) {
    char own_name[256];
    int name_length = sizeof own_name, description_length = sizeof v->description, verbosity, binding, scope;
    Handle type = 0;
    memset(v, 0, sizeof *v);
    enumeration = 0;
    if (!start() || tool.T_cvar_get_index(name, &v->index) != 0 ||
        tool.T_cvar_get_info(v->index, own_name, &name_length, &verbosity, &type, &enumeration, v->description,
                             &description_length, &binding, &scope) != 0 ||
        access_variable(v->index, v->text, NULL) != 0)
        return 0;
    memcpy(&v->value, v->text, sizeof v->value);
    name_length = sizeof own_name;
    return enumeration == 0 || tool.T_enum_get_info(enumeration, &v->choices, own_name, &name_length) == 0;
}

const char *pf_variable_choice(int i, int *value) {
    static char name[256];
    int length = sizeof name;
    return tool.T_enum_get_item(enumeration, i, value, name, &length) == 0 ? name : "";
}

int pf_apply(const struct pf_setting *settings, int n, int forced) {
    for (int i = 0; i < n; i++) {
        int value = (int)(forced ? settings[i].value : settings[i].before);
        if (access_variable((int)settings[i].index, NULL, &value) != 0)
            return PF_UNWRITABLE;
    }
    return 0;
}
