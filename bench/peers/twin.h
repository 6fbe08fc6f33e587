/* What the C twins of the kernels are written in: the checks of a careful C author, with exact traps. */
#include <stdbool.h>
#include <stdint.h>

#define NUMBER(name, type) \
    typedef type name;     \
    typedef type __attribute__((aligned(1), may_alias)) unaligned_##name
NUMBER(i8, int8_t);
NUMBER(i16, int16_t);
NUMBER(i32, int32_t);
NUMBER(i64, int64_t);
NUMBER(u8, uint8_t);
NUMBER(u16, uint16_t);
NUMBER(u32, uint32_t);
NUMBER(u64, uint64_t);
NUMBER(f32, float);
NUMBER(f64, double);
typedef bool unaligned_bool;

typedef struct {
    char *base;
    i64 len;
} seg;

/* A twin gives one of these, and leaves in `out` its result or the index that trapped. */
enum { DONE, OUT_OF_BOUNDS, DIVIDE_BY_ZERO, OVERFLOWED };

#define REQUIRE(holds, status, index)       \
    if (__builtin_expect(!(holds), 0)) {    \
        *(unaligned_i64 *)out = (index);    \
        return status;                      \
    }

#define ELEMENT(T, s, k) \
    (*({ REQUIRE((u64)k < (u64)s.len / sizeof(T), OUT_OF_BOUNDS, k); (unaligned_##T *)s.base + k; }))

#define AT_BYTE(T, s, o)                                                          \
    (*({                                                                          \
        i64 starts = s.len < (i64)sizeof(T) ? 0 : s.len - (i64)sizeof(T) + 1;     \
        REQUIRE((u64)o < (u64)starts, OUT_OF_BOUNDS, o);                          \
        (unaligned_##T *)(s.base + o);                                            \
    }))

#define SLICE(s, o, n) \
    ({ REQUIRE((u64)o <= (u64)s.len && (u64)n <= (u64)(s.len - o), OUT_OF_BOUNDS, o); (seg){s.base + o, n}; })

#define CHECK_INDEX(k, n) ({ REQUIRE(k >= 0 && k < n, OUT_OF_BOUNDS, k); k; })
#define DIVISOR(b) ({ REQUIRE(b != 0, DIVIDE_BY_ZERO, 0); b; })
#define CHECKED(T, op, a, b) ({ T exact; REQUIRE(!__builtin_##op##_overflow(a, b, &exact), OVERFLOWED, 0); exact; })
#define SATURATED(T, op, a, b, limit) ({ T exact; __builtin_##op##_overflow(a, b, &exact) ? (T)(limit) : exact; })

#ifdef __clang__
#define MINIMUM __builtin_elementwise_minimum
#define MAXIMUM __builtin_elementwise_maximum
#define REASSOCIATING
#define REASSOCIATE _Pragma("clang fp reassociate(on) contract(fast)")
#else
#define MINIMUM(a, b) (a != a ? a : a == b ? (__builtin_signbit(a) ? a : b) : a < b ? a : b)
#define MAXIMUM(a, b) (a != a ? a : a == b ? (__builtin_signbit(a) ? b : a) : a > b ? a : b)
#define REASSOCIATING __attribute__((optimize("unsafe-math-optimizations", "fp-contract=fast")))
#define REASSOCIATE
#endif
