#include "core/budget.h"

#include "core/memory.h"
#include "core/text.h"

/* What each further rank's context takes of a shared GPU. */
static const int64_t context_bytes = 600 * MEBIBYTE;
static const int64_t smallest_batch_grace = 64 * MEBIBYTE;

struct budget budget_open(int64_t host_bytes) {
    return (struct budget){.allowed = {.host = host_bytes}};
}

void budget_add_device(struct budget *budget, const struct device *device, int sharers) {
    assert(device && sharers >= 1);
    const int64_t for_all = larger(0, device->memory_free - (sharers - 1) * context_bytes);
    budget->device = device;
    budget->sharers = sharers;
    /* A twentieth is left for the allocator's rounding. */
    budget->allowed.device = for_all / sharers / 20 * 19;
}

void budget_limit_device(struct budget *budget, int64_t bytes) {
    assert(budget->device && bytes > 0);
    budget->device_is_limited = bytes < budget->allowed.device;
    budget->allowed.device = smaller(budget->allowed.device, bytes);
}

static bool is_all_on_host(const struct budget *budget) {
    return !budget->device || !budget->device->has_own_memory;
}

/* Puts each part where it will really lie. */
static struct need placed(const struct budget *budget, struct need need) {
    if (is_all_on_host(budget))
        return (struct need){.host = need.host + need.device};
    return need;
}

int64_t budget_host_left(const struct budget *budget) {
    return budget->allowed.host - placed(budget, budget->taken).host;
}

int64_t budget_device_left(const struct budget *budget) {
    assert(budget->device);
    if (is_all_on_host(budget))
        return budget_host_left(budget);
    return budget->allowed.device - budget->taken.device;
}

static bool fits_host(const struct budget *budget, struct need need) {
    const int64_t bytes = placed(budget, need).host;
    return bytes == 0 || bytes <= budget_host_left(budget);
}

static bool fits_device(const struct budget *budget, struct need need) {
    const int64_t bytes = placed(budget, need).device;
    return bytes == 0 || bytes <= budget_device_left(budget);
}

bool budget_fits(const struct budget *budget, struct need need) {
    return fits_host(budget, need) && fits_device(budget, need);
}

status budget_check(const struct budget *budget, struct need need, const char *what) {
    const struct need total =
        placed(budget, (struct need){.host = budget->taken.host + need.host,
                                     .device = budget->taken.device + need.device});
    if (!fits_device(budget, need) && budget->device_is_limited)
        return fail_run("%s needs %s on the GPU, and this rank has %s; raise --gpu-memory", what,
                        text_from_bytes(total.device).text,
                        text_from_bytes(budget->allowed.device).text);
    if (!fits_device(budget, need))
        return fail_run(
            "%s needs %s on the GPU, and %s has %s free for this rank (one of %d on it)", what,
            text_from_bytes(total.device).text, budget->device->name,
            text_from_bytes(budget->allowed.device).text, budget->sharers);
    if (!fits_host(budget, need))
        return fail_run("%s needs %s of memory, and this rank has %s; raise --memory, or run fewer "
                        "ranks on a node",
                        what, text_from_bytes(total.host).text,
                        text_from_bytes(budget->allowed.host).text);
    return STATUS_OK;
}

status budget_check_smallest(const struct budget *budget, int64_t device_bytes) {
    if (is_all_on_host(budget) && device_bytes <= budget_host_left(budget) + smallest_batch_grace)
        return STATUS_OK;
    return budget_check(budget, (struct need){.device = device_bytes}, "the smallest batch");
}

void budget_take(struct budget *budget, struct need need) {
    assert(need.host >= 0 && need.device >= 0);
    budget->taken.host += need.host;
    budget->taken.device += need.device;
}

void budget_give_back(struct budget *budget, struct need need) {
    assert(need.host <= budget->taken.host && need.device <= budget->taken.device);
    budget->taken.host -= need.host;
    budget->taken.device -= need.device;
}
