#include "remote/store/store.h"
#include "remote/store/xml.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input serves as a URL, which is parsed but never contacted, and as a reply from S3. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
    g_free(xml_text(text, "Error/Code"));

    StoreSettings settings = {0};
    g_autofree char *folder = NULL, *name = NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = store_split_url(text->str, &folder, &name, &error)
                                 ? store_open(folder, &settings, &error)
                                 : NULL;
    if (store && store_check_name(name, &error))
        g_free(store_url(store, name));
    g_assert_true(!error || error_is(error, ERROR_USAGE));
    return 0;
}
