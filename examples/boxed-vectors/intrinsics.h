#ifndef INTRINSICS_H
#define INTRINSICS_H

#include <stdint.h>

float intrinsics_dot(const float *a, const float *b, int64_t n);
void intrinsics_add_peaks(float *result, const float *s, float level, int64_t n);
void intrinsics_mandelbrot(float *steps, const float *xs, float y, int32_t limit, int64_t n);

#endif
