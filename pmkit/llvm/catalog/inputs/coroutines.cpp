// For the coroutine passes: a generator whose frame can be elided, and an awaited task.
#include <coroutine>

struct [[clang::coro_await_elidable]] Task {
  struct promise_type {
    int value;
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(int next) noexcept { value = next; return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept {}
  };
  std::coroutine_handle<promise_type> handle;
  ~Task() { handle.destroy(); }
  bool await_ready() noexcept { return false; }
  void await_suspend(std::coroutine_handle<>) noexcept { handle.resume(); }
  int await_resume() noexcept { return handle.promise().value; }
};

Task count_to(int limit) {
  for (int i = 0; i < limit; i++) co_yield i;
}
Task forward(int limit) { co_yield co_await count_to(limit); }
int get_first(int limit) {
  Task task = count_to(limit);
  task.handle.resume();
  return task.handle.promise().value;
}
