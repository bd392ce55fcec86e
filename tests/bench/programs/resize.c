/* stb_image_resize: single-precision filter loops that the vectoriser takes. */
#define STB_IMAGE_RESIZE_IMPLEMENTATION
#include <stb/stb_image_resize.h>

enum { WIDTH = 128, HEIGHT = 96 };
static uint8_t picture[WIDTH * HEIGHT * 4], resized[4 * sizeof picture];

int main(void)
{
    for (int channels = 1; channels <= 4; channels++) {
        rt_paint(picture, WIDTH, HEIGHT, channels);
        assert(stbir_resize_uint8(picture, WIDTH, HEIGHT, 0, resized, 171, 133, 0, channels));
        rt_report("larger", resized, 171 * 133 * channels);
        assert(stbir_resize_uint8_srgb(picture, WIDTH, HEIGHT, 0, resized, 53, 41, 0, channels, -1,
                                       0));
        rt_report("smaller", resized, 53 * 41 * channels);
    }
    return 0;
}
