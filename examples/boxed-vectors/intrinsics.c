/* The kernels of vectors.sj in AVX2 intrinsics, with no checks. */
#include "intrinsics.h"

#include <immintrin.h>

static int any(__m256 mask) { return _mm256_movemask_ps(mask) != 0; }

float intrinsics_dot(const float *a, const float *b, int64_t n) {
    __m256 sum = _mm256_setzero_ps();
    for (int64_t i = 0; i < n; i += 8) sum = _mm256_add_ps(sum, _mm256_mul_ps(_mm256_loadu_ps(a + i), _mm256_loadu_ps(b + i)));
    __m128 half = _mm_add_ps(_mm256_castps256_ps128(sum), _mm256_extractf128_ps(sum, 1));
    half = _mm_add_ps(half, _mm_movehl_ps(half, half));
    return _mm_cvtss_f32(_mm_add_ss(half, _mm_movehdup_ps(half)));
}

void intrinsics_add_peaks(float *result, const float *s, float level, int64_t n) {
    __m256 sum = _mm256_setzero_ps();
    for (int64_t i = 0; i < n; i += 8) {
        __m256 v = _mm256_loadu_ps(s + i);
        if (any(_mm256_cmp_ps(_mm256_set1_ps(level), v, _CMP_LT_OQ))) sum = _mm256_add_ps(sum, v);
    }
    _mm256_storeu_ps(result, sum);
}

void intrinsics_mandelbrot(float *steps, const float *xs, float y, int32_t limit, int64_t n) {
    for (int64_t i = 0; i < n; i += 8) {
        __m256 x = _mm256_loadu_ps(xs + i), re = _mm256_setzero_ps(), im = re, count = re;
        for (int32_t turn = 0; turn < limit; turn++) {
            __m256 re2 = _mm256_mul_ps(re, re), im2 = _mm256_mul_ps(im, im);
            __m256 inside = _mm256_cmp_ps(_mm256_add_ps(re2, im2), _mm256_set1_ps(4), _CMP_LT_OQ);
            if (!any(inside)) break;
            count = _mm256_blendv_ps(count, _mm256_add_ps(count, _mm256_set1_ps(1)), inside);
            im = _mm256_add_ps(_mm256_mul_ps(_mm256_add_ps(re, re), im), _mm256_set1_ps(y));
            re = _mm256_add_ps(_mm256_sub_ps(re2, im2), x);
        }
        _mm256_storeu_ps(steps + i, count);
    }
}
