// Package lists picks and groups the entries of a slice by their positions. Its one file is lists.go.
package lists

// Pick returns the values at some positions.
func Pick[T any](values []T, positions []int) []T {
	picked := make([]T, len(positions))
	for k, position := range positions {
		picked[k] = values[position]
	}
	return picked
}

// Group returns the positions of the values, in groups that share a key. The groups are in the order
// in which their keys first appear.
func Group[T any](values []T, keyOf func(T) string) (groups [][]int) {
	groupOf := map[string]int{}
	for position, value := range values {
		key := keyOf(value)
		if _, seen := groupOf[key]; !seen {
			groupOf[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[groupOf[key]] = append(groups[groupOf[key]], position)
	}
	return groups
}
