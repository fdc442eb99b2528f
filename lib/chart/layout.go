package chart

import (
	"cmp"
	"slices"

	"cfrlab/lib/dag"
)

// layout places a graph in columns, with causes on the left (Sugiyama's method). An edge
// that skips columns gets a bend in each, so that it runs through no variable.
type layout struct {
	// vertices holds the variables, and then the bends.
	vertices []vertex
	// routes has the vertices along each edge, in the order of [dag.Graph.Edges].
	routes [][]int
	// columns has the vertices of each column.
	columns [][]int
	height  float64
}

type vertex struct {
	column int
	y      float64
	height float64 // that it needs
	// left and right are its neighbours in the adjacent columns.
	left, right []int
}

const (
	variableHeight = 84
	bendHeight     = 22
	maxSweeps      = 12
)

func newLayout(g *dag.Graph) *layout {
	columnOf := assignColumns(g)
	l := &layout{columns: make([][]int, slices.Max(columnOf)+1)}
	for _, column := range columnOf {
		l.addVertex(column, variableHeight)
	}
	for v := range columnOf {
		for _, link := range g.Parents(v) {
			l.addRoute(link.Parent, v)
		}
	}
	bendsFirst := func(a, b int) int { return cmp.Compare(l.vertices[a].height, l.vertices[b].height) }
	for _, column := range l.columns {
		// Where nothing else decides, edges pass above the variables, and clear of their labels.
		slices.SortStableFunc(column, bendsFirst)
		l.height = max(l.height, l.neededHeight(column))
	}
	l.reduceCrossings()
	return l
}

// assignColumns puts each cause in the column just before its nearest effect, which keeps edges short.
func assignColumns(g *dag.Graph) []int {
	columnOf := g.Depths()
	nearestEffect := map[int]int{} // its column, by cause
	for _, v := range slices.Backward(g.Order()) {
		if column, isCause := nearestEffect[v]; isCause {
			columnOf[v] = column - 1
		}
		for _, link := range g.Parents(v) {
			column, seen := nearestEffect[link.Parent]
			if !seen || columnOf[v] < column {
				nearestEffect[link.Parent] = columnOf[v]
			}
		}
	}
	return columnOf
}

// addVertex returns the new vertex's index.
func (l *layout) addVertex(column int, height float64) int {
	index := len(l.vertices)
	l.vertices = append(l.vertices, vertex{column: column, height: height})
	l.columns[column] = append(l.columns[column], index)
	return index
}

func (l *layout) addRoute(cause, effect int) {
	route := []int{cause}
	for column := l.vertices[cause].column + 1; column < l.vertices[effect].column; column++ {
		route = append(route, l.addVertex(column, bendHeight))
	}
	route = append(route, effect)
	for k, to := range route[1:] {
		from := route[k]
		l.vertices[from].right = append(l.vertices[from].right, to)
		l.vertices[to].left = append(l.vertices[to].left, from)
	}
	l.routes = append(l.routes, route)
}

func (l *layout) neededHeight(column []int) float64 {
	total := 0.0
	for _, i := range column {
		total += l.vertices[i].height
	}
	return total
}

// spread places a column's vertices over the whole height, in their order.
func (l *layout) spread(column []int) {
	spare := (l.height - l.neededHeight(column)) / float64(len(column))
	top := 0.0
	for _, i := range column {
		height := l.vertices[i].height + spare
		l.vertices[i].y = top + height/2
		top += height
	}
}

// reduceCrossings sorts the columns from left to right and back, several times, and keeps
// the positions with the fewest crossings.
func (l *layout) reduceCrossings() {
	for _, column := range l.columns {
		l.spread(column)
	}
	best := slices.Clone(l.vertices)
	fewest := l.crossings()
	for sweep := 0; sweep < maxSweeps && fewest > 0; sweep++ {
		if sweep%2 == 0 {
			for _, column := range l.columns {
				l.sortByBarycentre(column, func(v vertex) []int { return v.left })
			}
		} else {
			for _, column := range slices.Backward(l.columns) {
				l.sortByBarycentre(column, func(v vertex) []int { return v.right })
			}
		}
		if crossings := l.crossings(); crossings < fewest {
			best = slices.Clone(l.vertices)
			fewest = crossings
		}
	}
	l.vertices = best
}

// sortByBarycentre orders a column by the mean y of each vertex's neighbours. A vertex with none keeps its own y.
func (l *layout) sortByBarycentre(column []int, neighboursOf func(vertex) []int) {
	for _, i := range column {
		neighbours := neighboursOf(l.vertices[i])
		if len(neighbours) == 0 {
			continue
		}
		mean := 0.0
		for _, j := range neighbours {
			mean += l.vertices[j].y / float64(len(neighbours))
		}
		l.vertices[i].y = mean
	}
	slices.SortStableFunc(column, func(a, b int) int { return cmp.Compare(l.vertices[a].y, l.vertices[b].y) })
	l.spread(column)
}

func (l *layout) crossings() int {
	count := 0
	for _, column := range l.columns {
		for k, upper := range column {
			for _, lower := range column[k+1:] {
				count += l.crossingsBetween(upper, lower)
			}
		}
	}
	return count
}

// crossingsBetween counts the pairs of edges that leave two vertices of one column, and cross before the next.
func (l *layout) crossingsBetween(upper, lower int) int {
	count := 0
	for _, a := range l.vertices[upper].right {
		for _, b := range l.vertices[lower].right {
			if l.vertices[a].y > l.vertices[b].y {
				count++
			}
		}
	}
	return count
}
