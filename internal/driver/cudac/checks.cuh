#line 1 "checks.cuh"
// These templates precede the user's source, whose macros could otherwise change them. See checks.go.
template <int N> struct gpukit_number { static const int gpukit_code = N; };
template <class T> struct gpukit_kind : gpukit_number<sizeof(T)> {};
template <> struct gpukit_kind<float> : gpukit_number<104> {};
template <> struct gpukit_kind<double> : gpukit_number<108> {};
template <class T> struct gpukit_kind<T *> : gpukit_number<-1> {};
template <class T> struct gpukit_kind<const T *> : gpukit_number<-2> {};
template <class T, size_t N> struct gpukit_kind<T[N]> : gpukit_kind<T> {};
template <class T> gpukit_kind<T> gpukit_kind_of(T);
template <class T> gpukit_kind<T> gpukit_target(const volatile T *);

template <class T> T &gpukit_value();
template <class T> struct gpukit_array;
template <class T, size_t N> struct gpukit_array<T[N]> { typedef T type; };
template <class T> using gpukit_element = typename gpukit_array<T>::type;

template <int I, class T, class... Rest> struct gpukit_nth : gpukit_nth<I - 1, Rest...> {};
template <class T, class... Rest> struct gpukit_nth<0, T, Rest...> { typedef T type; };
template <int I, class... T> typename gpukit_nth<I, T...>::type gpukit_parameter(void (*)(T...));
template <class... T> gpukit_number<sizeof...(T)> gpukit_count(void (*)(T...));
