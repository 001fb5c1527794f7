namespace gpukit_check {
template <int N> struct number { static const int code = N; };
template <class T> struct kind : number<sizeof(T)> {};
template <> struct kind<float> : number<104> {};
template <> struct kind<double> : number<108> {};
template <class T> struct kind<T *> : number<-1> {};
template <class T> struct kind<const T *> : number<-2> {};
template <class T> kind<T> kind_of(T);

template <class T> T &value();
template <class T> struct array;
template <class T, size_t N> struct array<T[N]> { typedef T type; };
template <class T> using element = typename array<T>::type;

template <int I, class T, class... Rest> struct nth : nth<I - 1, Rest...> {};
template <class T, class... Rest> struct nth<0, T, Rest...> { typedef T type; };
template <int I, class... T> typename nth<I, T...>::type parameter(void (*)(T...));
template <class... T> number<sizeof...(T)> count(void (*)(T...));
} // namespace gpukit_check
