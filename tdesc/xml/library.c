/* XML_SONAME is the library that configure found, and whose headers these are. */
#include "tdesc/xml/library.h"

#include <dlfcn.h>

static void *expect_found(Diagnostics *diagnostics, void *address)
{
    if (!address)
        diagnostics_fail(diagnostics, NO_LOCATION, "reading XML needs libxml2: %s", dlerror());
    return address;
}

XmlLibrary xml_library_load(Diagnostics *diagnostics)
{
    void *handle = expect_found(diagnostics, dlopen(XML_SONAME, RTLD_LAZY));
#define FIND(name) .name = (__typeof__(name) *)expect_found(diagnostics, dlsym(handle, #name)),
    XmlLibrary library = {XML_FUNCTIONS(FIND)};
    library.xmlInitParser();
    return library;
}
