#include "profilers/bandwidth/quantity.h"

const char *const BW_QUANTITY_NAMES[] = {"dram_read",  "dram_write", "dram_total", "pmem_read",
                                         "pmem_write", "stores",     NULL};

BwRates bw_rates_unknown(void)
{
    BwRates rates;
    for (int quantity = 0; quantity < BW_QUANTITIES; quantity++)
        rates.of[quantity] = NAN;
    return rates;
}

bool bw_is_pmem(int quantity)
{
    return quantity == BW_PMEM_READ || quantity == BW_PMEM_WRITE;
}

bool bw_is_write(int quantity)
{
    return quantity == BW_DRAM_WRITE || quantity == BW_PMEM_WRITE;
}

json_t *bw_json_number(double value, int decimals)
{
    double scale = pow(10, decimals);
    double rounded = round(value * scale) / scale;
    return isfinite(rounded) ? json_real(rounded) : json_null();
}

void bw_rates_to_json(const BwRates *rates, const char *suffix, json_t *object)
{
    for (int figure = 0; figure < BW_FIGURES; figure++) {
        if (bw_is_pmem(figure) && isnan(rates->of[figure]))
            continue;
        char key[32];
        g_snprintf(key, sizeof key, "%s%s", BW_QUANTITY_NAMES[figure], suffix);
        json_object_set_new(object, key, bw_json_number(rates->of[figure], 5));
    }
}
