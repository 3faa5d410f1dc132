/* Reads the environment, and opens each device's plugins when it is first used. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

#include "internal.h"

/* In HOTLOOP_DEVICE, `PLUGIN` is the next device, and `REGION=PLUGIN` runs some regions elsewhere. */
struct choice {
    const char *regions, *plugin;
};

static struct {
    HL_LIST(struct choice) choices;
    struct hl_device *devices;
    int count, is_mandatory, is_tracing;
    uint64_t capacity;
} settings;

static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;

static void read_choices(void) {
    const char *given = hl_setting("HOTLOOP_DEVICE");
    char *rest = given ? hl_duplicate(given, strlen(given) + 1) : NULL, *word;
    /* A path may have any character. */
    const int is_one_path = given && strchr(given, '/') && !access(given, F_OK);
    while ((word = strsep(&rest, is_one_path ? "" : ","))) {
        char *equals = is_one_path ? NULL : strchr(word, '=');
        const struct choice choice = {equals ? word : NULL, equals ? equals + 1 : word};
        if (equals) *equals = 0;
        if (!*word || !*choice.plugin) hl_fail(NULL, "HOTLOOP_DEVICE=%s has an empty part", given);
        HL_INSERT(settings.choices, settings.choices.count, choice);
        settings.count += !equals;
    }
    if (!settings.count) {
        const struct choice emu = {NULL, "emu"};
        HL_INSERT(settings.choices, 0, emu);
        settings.count = 1;
    }
}

static uint64_t read_capacity(void) {
    const char *given = hl_setting("HOTLOOP_DEVICE_MEMORY"), *const units = "KMG", *unit;
    const uint64_t most = sizeof(void *) > 4 ? (uint64_t)1 << 42 : (uint64_t)1 << 28;
    uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    if (given) {
        char *end;
        double number = strtod(given, &end);
        if (*end && (unit = strchr(units, *end))) number *= 1 << 10 * (unit - units + 1), end++;
        if (*end || !(number >= 1))
            hl_fail(NULL, "HOTLOOP_DEVICE_MEMORY=%s is no size; write it as 65536, 64K or 512M", given);
        bytes = number < (double)most ? (uint64_t)number : most;
    }
    return bytes < most ? bytes : most;
}

static void read_settings(void) {
    const char *offload = hl_setting("OMP_TARGET_OFFLOAD"), *trace = hl_setting("HOTLOOP_OFFLOAD_TRACE");
    settings.is_tracing = trace && strcmp(trace, "0");
    if (offload && !strcasecmp(offload, "disabled")) return;
    settings.is_mandatory = offload && !strcasecmp(offload, "mandatory");
    if (offload && !settings.is_mandatory && strcasecmp(offload, "default")) {
        hl_fail(NULL, "OMP_TARGET_OFFLOAD=%s is not `mandatory`, `disabled` or `default`", offload);
    }
    read_choices();
    settings.capacity = read_capacity();
    settings.devices = hl_new(settings.count * sizeof *settings.devices);
}

int hl_device_count(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_settings);
    return settings.count;
}

int hl_is_tracing(void) { return settings.is_tracing; }

/* By the end of its FILE:LINE, its function, or its name. */
static int selects(const char *regions, const struct hl_region *region) {
    const size_t length = strlen(regions), place = strlen(region->place);
    const char *tail = region->place + (place > length ? place - length : 0);
    return (!strcmp(tail, regions) && (tail == region->place || tail[-1] == '/')) ||
           !strcmp(regions, region->function) || (!strncmp(regions, region->key, length) && region->key[length] == '.');
}

static char *joined(const char *first, const char *second, const char *third) {
    char *text = hl_new(strlen(first) + strlen(second) + strlen(third) + 1);
    return strcat(strcat(strcat(text, first), second), third);
}

static const struct hl_plugin *load(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    const struct hl_plugin *plugin = library ? dlsym(library, "hotloop_plugin") : NULL;
    if (!library) hl_fail(NULL, "the plugin %s can't be loaded: %s", path, dlerror());
    if (!plugin) hl_fail(NULL, "%s is no device plugin: it does not define `hotloop_plugin`", path);
    if (plugin->version != HL_PLUGIN_VERSION) {
        hl_fail(NULL, "the plugin %s has version %u of the interface, and this program needs version %d", path,
                (unsigned)plugin->version, HL_PLUGIN_VERSION);
    }
    if (!plugin->name || !plugin->open || !plugin->start)
        hl_fail(NULL, "the plugin %s lacks its `name`, `open` or `start`", path);
    return plugin;
}

/* `choice` is NAME, NAME:ARGUMENT or PATH. */
static void find_plugin(struct hl_unit *unit, const char *choice) {
    char program[PATH_MAX] = "", *name = joined(choice, "", ""), *colon = access(name, F_OK) ? strchr(name, ':') : NULL;
    if (colon) *colon = 0;
    unit->session.argument = colon ? colon + 1 : "";
    if (strchr(name, '/')) {
        unit->plugin = load(name);
        *strrchr(name, '/') = 0;
        unit->session.images = name;
        return;
    }
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0) strcpy(program, program_invocation_short_name);
    unit->session.images = joined(program, ".hotloop", "");
    if (!strcmp(name, "emu")) {
        unit->plugin = &hl_emu;
    } else if (!strcmp(name, "remote")) {
        unit->plugin = &hl_remote;
    } else {
        char *stem = joined(unit->session.images, "/", name), *path = joined(stem, ".so", "");
        if (access(path, F_OK)) {
            hl_fail(
                NULL,
                "HOTLOOP_DEVICE asks for `%s`, and there is no %s. Give emu, the path of a plugin, or a device that "
                "the program was linked for, as with `hotloop cc --devices=emu,systemc,rtl`",
                name, path);
        }
        unit->plugin = load(path);
        free(stem), free(path);
    }
    if (!colon) free(name);
}

static int find_block_for_plugin(struct hl_session *session, uint64_t address, struct hl_range *block) {
    struct hl_device *device = session->runtime;
    int is_found;
    pthread_mutex_lock(&device->lock);
    is_found = hl_find_block(device, address, block);
    pthread_mutex_unlock(&device->lock);
    return is_found;
}

static void close_units(void) {
    for (int number = 0; number < settings.count; number++) {
        for (size_t at = 0; at < settings.devices[number].units.count; at++) {
            struct hl_unit *unit = settings.devices[number].units.items[at];
            if (unit->is_closed || !unit->plugin->close) continue;
            unit->is_closed = 1;
            unit->plugin->close(&unit->session);
        }
    }
}

static struct hl_unit *find_unit(const struct hl_device *device, const char *choice) {
    for (size_t at = 0; at < device->units.count; at++) {
        if (!strcmp(device->units.items[at]->choice, choice)) return device->units.items[at];
    }
    return NULL;
}

static void add_unit(struct hl_device *device, const char *choice) {
    char message[HL_MESSAGE_BYTES] = "";
    struct hl_unit *unit;
    struct hl_session *session;
    if (find_unit(device, choice)) return;
    unit = hl_new(sizeof *unit), session = &unit->session;
    unit->choice = choice;
    find_plugin(unit, choice);
    session->number = device->number, session->runtime = device;
    session->base = device->base, session->span = device->span;
    session->capacity = device->capacity, session->alignment = device->alignment;
    session->find_block = find_block_for_plugin, session->emulate = hl_emulate;
    if (unit->plugin->open(session, message) != HL_OK)
        hl_fail(NULL, "the device `%s` can't be opened: %s", choice, message);
    if (!session->uses_range && !(unit->plugin->read && unit->plugin->write)) {
        hl_fail(NULL, "the plugin of `%s` lacks its `read` or `write`", choice);
    }
    if (session->span < device->span) device->span = session->span;
    if (session->capacity < device->capacity) device->capacity = session->capacity;
    if (session->alignment > device->span) {
        hl_fail(NULL, "the device `%s` asks for an alignment of %llu bytes, which is more than its memory", choice,
                (unsigned long long)session->alignment);
    }
    if (session->alignment > device->alignment) device->alignment = session->alignment;
    HL_INSERT(device->units, device->units.count, unit);
}

/* The range is far from the host's own data, so that a server can have the same one. Only what is used takes memory. */
static void reserve_range(struct hl_device *device, uint64_t base) {
    const uint64_t least = 1 << 20, usual = sizeof(void *) > 4 ? (uint64_t)(4 + 2 * device->number) << 43 : 0;
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void *range;
    device->span =
        (sizeof(void *) > 4 ? 4 * settings.capacity + 4096 * least : settings.capacity + least) / least * least;
    while ((range = mmap((void *)(hl_size)(base ? base : usual), device->span, PROT_READ | PROT_WRITE, flags, -1, 0)) ==
           MAP_FAILED) {
        if ((device->span /= 2) < least) hl_fail(NULL, "there is no room for a device's memory: %s", strerror(errno));
    }
    if (base && (hl_size)range != base)
        hl_fail(NULL, "the addresses from %#llx on are not free here", (unsigned long long)base);
    device->base = (hl_size)range;
    device->capacity = settings.capacity;
    device->alignment = 64;
}

/* A library that hides its symbols has a runtime of its own. The environment is all that the two can both see. */
static void announce_runtime(void) {
    static int is_announced;
    const char *const earlier = getenv("HOTLOOP_RUNTIME_OF");
    char process[32];
    if (is_announced++) return;
    snprintf(process, sizeof process, "%ld", (long)getpid());
    if (earlier && !strcmp(earlier, process)) {
        hl_notice(&is_announced, NULL,
                  "a shared library has its own OpenMP devices, which do not see the data that other code has mapped; "
                  "let its version script export `hl_*` and `omp_*`");
    }
    setenv("HOTLOOP_RUNTIME_OF", process, 1);
}

static void open_device(int number, uint64_t base) {
    struct hl_device *device = &settings.devices[number];
    device->number = number;
    pthread_mutex_init(&device->lock, NULL);
    pthread_mutex_init(&device->guest_lock, NULL);
    announce_runtime();
    reserve_range(device, base);
    for (size_t at = 0; !device->units.count; at++) {
        if (!settings.choices.items[at].regions && !number--) add_unit(device, settings.choices.items[at].plugin);
    }
    for (size_t at = 0; at < settings.choices.count; at++) {
        const struct choice choice = settings.choices.items[at];
        const struct hl_region *region = hl_regions();
        if (!choice.regions) continue;
        while (region && !selects(choice.regions, region)) region = region->next;
        if (!region)
            hl_fail(NULL, "HOTLOOP_DEVICE names `%s`, which is no region's FILE:LINE, function or name",
                    choice.regions);
        add_unit(device, choice.plugin);
    }
    add_unit(device, "emu");
    device->emu = find_unit(device, "emu");
    if (device->span < device->capacity) device->capacity = device->span;
    /* After the plugins' own handlers, so that it runs before them. */
    atexit(close_units);
    __atomic_store_n(&device->is_open, 1, __ATOMIC_RELEASE);
}

struct hl_device *hl_device(int number, const char *place) {
    const int count = hl_device_count();
    struct hl_device *device;
    /* The host's OpenMP knows no device, and so may give a default that says so. */
    if (number < -1) number = 0;
    if (number > count && count) {
        if (settings.is_mandatory) hl_fail(place, "there is no device %d, as HOTLOOP_DEVICE lists %d", number, count);
        hl_notice(place, place, "there is no device %d, so the host takes its place", number);
    }
    if (number == -1 || number >= count) return NULL;
    device = &settings.devices[number];
    if (!__atomic_load_n(&device->is_open, __ATOMIC_ACQUIRE)) {
        /* A worker keeps the device for its client, so the host runs the regions of its own constructors. */
        if (hl_is_worker()) return NULL;
        pthread_mutex_lock(&opening);
        if (!device->is_open) open_device(number, 0);
        pthread_mutex_unlock(&opening);
    }
    return device;
}

struct hl_device *hl_device_at(uint64_t base) {
    if (!hl_device_count()) hl_fail(NULL, "OMP_TARGET_OFFLOAD disables every device");
    open_device(0, base);
    return settings.devices;
}

struct hl_unit *hl_unit_for(struct hl_device *device, const struct hl_region *region) {
    for (size_t at = 0; at < settings.choices.count; at++) {
        const struct choice choice = settings.choices.items[at];
        if (choice.regions && selects(choice.regions, region)) return find_unit(device, choice.plugin);
    }
    return device->units.items[0];
}
