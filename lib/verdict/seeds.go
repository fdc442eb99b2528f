package verdict

import "sort"

// MaxSeeds is the most seeds that [SeedsNeeded] considers.
const MaxSeeds = 100

// WithSeeds forecasts the contrast in a study of another number of seeds, for a rule to judge.
// The ratio, its deviation over seeds and its interval over images stay as they are. A nil contrast stays nil.
func (c *Contrast) WithSeeds(seeds int) *Contrast {
	if c == nil {
		return nil
	}
	forecast := *c
	forecast.seeds = seeds
	return &forecast
}

// SeedsNeeded returns the least number of seeds, above those that a study has, with which judge is not inconclusive.
// It returns 0 if even [MaxSeeds] are too few.
func SeedsNeeded(has int, judge func(seeds int) Verdict) int {
	decided := func(seeds int) bool { return seeds > has && judge(seeds) != Inconclusive }
	if !decided(MaxSeeds) {
		return 0
	}
	return sort.Search(MaxSeeds, decided)
}
