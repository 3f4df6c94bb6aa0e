// Ordinary C++: many small template instantiations, exceptions and virtual calls.
#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <queue>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

struct Shape {
  virtual ~Shape() = default;
  virtual double area() const = 0;
};
struct Square : Shape {
  double side;
  explicit Square(double side) : side(side) {
    if (side < 0) throw std::invalid_argument("negative side");
  }
  double area() const override { return side * side; }
};

double total_area(const std::vector<double> &sides) {
  std::vector<std::unique_ptr<Shape>> shapes;
  for (double side : sides) try {
    shapes.push_back(std::make_unique<Square>(side));
  } catch (const std::invalid_argument &) {
  }
  double total = static_cast<const Shape &>(Square(1)).area();
  for (const auto &shape : shapes) total += shape->area();
  return total;
}

std::vector<int> rank_words(const std::vector<std::string> &words) {
  std::map<std::string, int> counts;
  for (const auto &word : words) counts[word.substr(0, word.find(' ')) + "."]++;
  std::vector<int> ranks;
  for (const auto &[word, count] : counts) ranks.push_back(count);
  std::sort(ranks.begin(), ranks.end());
  ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
  return ranks;
}

int find_distance(const std::vector<std::vector<int>> &graph, std::function<bool(int)> is_goal) {
  std::unordered_map<int, int> distances{{0, 0}};
  std::queue<int> pending;
  for (pending.push(0); !pending.empty(); pending.pop()) {
    int node = pending.front();
    if (is_goal(node)) return distances[node];
    for (int next : graph.at(node))
      if (distances.emplace(next, distances[node] + 1).second) pending.push(next);
  }
  return -1;
}
