"""The analysis manager of lesson 6. Students see this code, so it has no type annotations."""
# mypy: allow-untyped-defs, allow-untyped-calls


class ResultCache:
    def __init__(self):
        self.results = {}

    def get_cached_result(self, analysis, function):
        return self.results.get((analysis, function))

    def get_result(self, analysis, function):
        if (analysis, function) not in self.results:
            self.results[analysis, function] = analysis.run(function, self)
        return self.results[analysis, function]


class Invalidator:
    def __init__(self, manager, function, preserved):
        self.manager = manager
        self.function = function
        self.preserved = preserved
        self.is_invalid = {}

    def invalidate(self, analysis):
        """Return whether the result of `analysis` is invalid. Query it at most once."""
        if analysis not in self.is_invalid:
            result = self.manager.get_cached_result(analysis, self.function)
            self.is_invalid[analysis] = result.invalidate(self.function, self.preserved, self)
        return self.is_invalid[analysis]


class AnalysisManager(ResultCache):
    def invalidate(self, function, preserved):
        """Query every result on `function` first, because a result can query its dependencies."""
        invalidator = Invalidator(self, function, preserved)
        cached = [analysis for analysis, unit in self.results if unit == function]
        invalid = [analysis for analysis in cached if invalidator.invalidate(analysis)]
        for analysis in invalid:
            del self.results[analysis, function]
