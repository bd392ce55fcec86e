/* JPEG round trip through stb: Huffman coding, float and fixed-point DCTs, NEON intrinsics on Arm.
 */
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_ONLY_JPEG
#define STBI_NO_STDIO
#define STBI_WRITE_NO_STDIO
#define STBI_NO_THREAD_LOCALS
#ifdef __ARM_NEON
#define STBI_NEON
#endif
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

enum { WIDTH = 200, HEIGHT = 150, CHANNELS = 3 };
static uint8_t picture[WIDTH * HEIGHT * CHANNELS], file[2 * sizeof picture];

static void append(void *used, void *bytes, int size)
{
    memcpy(file + *(int *)used, bytes, size);
    *(int *)used += size;
}

int main(void)
{
    rt_paint(picture, WIDTH, HEIGHT, CHANNELS);
    for (int quality = 35; quality <= 95; quality += 15) {
        int size = 0, width, height, channels;
        assert(stbi_write_jpg_to_func(append, &size, WIDTH, HEIGHT, CHANNELS, picture, quality));
        uint8_t *decoded = stbi_load_from_memory(file, size, &width, &height, &channels, 4);
        assert(decoded);
        rt_report("file", file, size);
        rt_report("decoded", decoded, width * height * 4);
    }
    return 0;
}
