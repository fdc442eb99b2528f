package hypothesis

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"cfrlab/internal/parallel"
	"cfrlab/lib/dag"
)

// regressionCost is the work of fitting a variable to its parents, counted in tests.
const regressionCost = 5

// claim says that two variables are independent, given the parents of one of them. Variables go by number.
type claim struct {
	other, child int
	parents      []int
}

// claimKey identifies a claim in a map. Claims with one condition share a regression.
type claimKey struct {
	other     int
	condition string
}

func (c claim) key() claimKey {
	return claimKey{other: c.other, condition: fmt.Sprint(c.child, c.parents)}
}

// claimsOf puts the variables in causal order, and pairs each with every earlier one that is not its parent.
func claimsOf(g *dag.Graph) []claim {
	depths := g.Depths()
	order := slices.Clone(g.Order())
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(depths[a]-depths[b], a-b) })
	var claims []claim
	for k, child := range order {
		parents := parentsOf(g, child)
		for _, other := range order[:k] {
			if !hasEdge(g, other, child) {
				claims = append(claims, claim{other: other, child: child, parents: parents})
			}
		}
	}
	return claims
}

func parentsOf(g *dag.Graph, child int) []int {
	var parents []int
	for _, link := range g.Parents(child) {
		parents = append(parents, link.Parent)
	}
	return parents
}

// conditionalTest returns the test of a child against any other variable, given its parents.
type conditionalTest func(child int, parents []int) func(other int) outcome

// testsOf prepares a sample for tests.
func testsOf(s sample) conditionalTest {
	if s.hasSubjects() {
		return newSubjectLabels(s).given
	}
	columns := s.columns(allRows(s.rows()))
	return func(child int, parents []int) func(int) outcome {
		t := newTester(columns[child], pick(columns, parents), nil)
		return func(other int) outcome { return t.test(columns[other]) }
	}
}

// checker tests claims, and remembers their outcomes, since an edited graph shares most claims with the original.
type checker struct {
	given    conditionalTest
	outcomes map[claimKey]outcome
}

func newChecker(given conditionalTest) *checker {
	return &checker{given: given, outcomes: map[claimKey]outcome{}}
}

// untested groups the claims that have no outcome yet by their condition.
func (c *checker) untested(claims []claim) (groups [][]claim) {
	groupOf := map[string]int{}
	listed := map[claimKey]bool{}
	for _, next := range claims {
		key := next.key()
		if _, tested := c.outcomes[key]; tested || listed[key] {
			continue
		}
		listed[key] = true
		if _, known := groupOf[key.condition]; !known {
			groupOf[key.condition] = len(groups)
			groups = append(groups, nil)
		}
		group := groupOf[key.condition]
		groups[group] = append(groups[group], next)
	}
	return groups
}

// cost is the work that [checker.test] would do, counted in tests.
func (c *checker) cost(claims []claim) (cost int) {
	for _, group := range c.untested(claims) {
		cost += regressionCost + len(group)
	}
	return cost
}

// test finds the outcome of each claim.
func (c *checker) test(ctx context.Context, claims []claim) error {
	groups := c.untested(claims)
	outcomes, err := parallel.Map(ctx, len(groups), func(k int) (found []outcome, _ error) {
		against := c.given(groups[k][0].child, groups[k][0].parents)
		for _, next := range groups[k] {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			found = append(found, against(next.other))
		}
		return found, nil
	})
	if err != nil {
		return err
	}
	for k, group := range groups {
		for i, tested := range group {
			c.outcomes[tested.key()] = outcomes[k][i]
		}
	}
	return nil
}

// verdict judges a graph by the outcomes that are known. A claim that has not been tested counts as consistent.
func (c *checker) verdict(g *dag.Graph) Verdict {
	names := g.Names()
	tests := []Independence{}
	for _, implied := range claimsOf(g) {
		result, tested := c.outcomes[implied.key()]
		if !tested {
			result.p = 1
		}
		tests = append(tests, Independence{
			A: names[implied.other], B: names[implied.child], Given: pick(names, implied.parents),
			Untestable: result.untestable, Determined: result.untestable == noNoise,
			Strength: result.strength, P: result.p,
		})
	}
	adjustByHolm(tests)
	failed := slices.ContainsFunc(tests, func(test Independence) bool { return test.Rejected })
	return Verdict{Passed: !failed, Tests: tests}
}

// adjustByHolm sorts the tests by p-value, adjusts the p-values for their number, and marks the rejected ones.
func adjustByHolm(tests []Independence) {
	slices.SortStableFunc(tests, func(a, b Independence) int { return cmp.Compare(a.P, b.P) })
	adjusted := 0.0
	for k := range tests {
		remaining := float64(len(tests) - k)
		adjusted = min(1, max(adjusted, remaining*tests[k].P))
		tests[k].P = adjusted
		tests[k].Rejected = adjusted < Level
	}
}
