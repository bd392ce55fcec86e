/* PNG round trip through stb_image_write and stb_image: deflate, filters, byte loops. */
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_ONLY_PNG
#define STBI_NO_STDIO
#define STBI_WRITE_NO_STDIO
#define STBI_NO_THREAD_LOCALS
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

enum { WIDTH = 160, HEIGHT = 120, CHANNELS = 3 };

int main(void)
{
    static uint8_t picture[WIDTH * HEIGHT * CHANNELS];
    rt_paint(picture, WIDTH, HEIGHT, CHANNELS);
    int size, width, height, channels;
    uint8_t *file = stbi_write_png_to_mem(picture, 0, WIDTH, HEIGHT, CHANNELS, &size);
    rt_report("file", file, size);
    for (int wanted = 1; wanted <= 4; wanted++) {
        uint8_t *decoded = stbi_load_from_memory(file, size, &width, &height, &channels, wanted);
        assert(decoded && (wanted != CHANNELS || memcmp(decoded, picture, sizeof picture) == 0));
        rt_report("decoded", decoded, width * height * wanted);
    }
    return 0;
}
