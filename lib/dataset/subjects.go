package dataset

// BySubject groups the numbered images by their subject, in the order in which the subjects first appear.
// A group holds positions in items. An image with no subject is a group of its own.
func BySubject(set Set, items []int) (groups [][]int) {
	groupOf := map[string]int{}
	for position, i := range items {
		subject := set.Item(i).Subject
		group, seen := groupOf[subject]
		if !seen || subject == "" {
			group = len(groups)
			groupOf[subject] = group
			groups = append(groups, nil)
		}
		groups[group] = append(groups[group], position)
	}
	return groups
}

// HasSubjects reports whether any image of a set names its subject. A set that has a method HasSubjects is asked.
func HasSubjects(set Set) bool {
	if known, ok := set.(interface{ HasSubjects() bool }); ok {
		return known.HasSubjects()
	}
	for i := range set.Len() {
		if set.Item(i).Subject != "" {
			return true
		}
	}
	return false
}
