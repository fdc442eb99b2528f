package chart

import (
	"cmp"
	"slices"

	"cfrlab/lib/dag"
)

// layout places a graph in columns, causes on the left (Sugiyama's method). An
// edge that skips columns gets a bend in each, so that it passes no variable.
type layout struct {
	// spots holds the variables, and then the bends.
	spots   []spot
	routes  [][]int // the spots along each edge, as [dag.Graph.Edges] lists them
	columns [][]int
	height  float64
}

type spot struct {
	column        int
	y, room       float64
	before, after []int // neighbours in the adjacent columns
}

const variableRoom, bendRoom = 84, 22

func newLayout(g *dag.Graph) *layout {
	l := new(layout)
	columns := g.Depths()
	// Move each cause as near to its effects as it can go, which shortens edges.
	nearest := make([]int, g.Len())
	for _, v := range slices.Backward(g.Order()) {
		if nearest[v] > 0 {
			columns[v] = nearest[v] - 1
		}
		for _, link := range g.Parents(v) {
			nearest[link.Parent] = min(cmp.Or(nearest[link.Parent], columns[v]), columns[v])
		}
	}
	l.columns = make([][]int, slices.Max(columns)+1)
	for _, column := range columns {
		l.add(column, variableRoom)
	}
	for v := range columns {
		for _, link := range g.Parents(v) {
			route := []int{link.Parent}
			for column := columns[link.Parent] + 1; column < columns[v]; column++ {
				route = append(route, l.add(column, bendRoom))
			}
			route = append(route, v)
			for k, to := range route[1:] {
				from := route[k]
				l.spots[from].after, l.spots[to].before = append(l.spots[from].after, to), append(l.spots[to].before, from)
			}
			l.routes = append(l.routes, route)
		}
	}
	for _, column := range l.columns {
		// Where nothing else decides, edges pass above the variables, and clear of their labels.
		slices.SortStableFunc(column, func(a, b int) int { return cmp.Compare(l.spots[a].room, l.spots[b].room) })
		l.height = max(l.height, l.room(column))
	}
	l.untangle()
	return l
}

func (l *layout) add(column int, room float64) int {
	l.columns[column] = append(l.columns[column], len(l.spots))
	l.spots = append(l.spots, spot{column: column, room: room})
	return len(l.spots) - 1
}

func (l *layout) room(column []int) (total float64) {
	for _, i := range column {
		total += l.spots[i].room
	}
	return total
}

// stack spreads a column over the height, in its order.
func (l *layout) stack(column []int) {
	spare := (l.height - l.room(column)) / float64(len(column))
	y := 0.0
	for _, i := range column {
		room := l.spots[i].room + spare
		l.spots[i].y, y = y+room/2, y+room
	}
}

// untangle sweeps to and fro, sorting each column by the mean height of its
// neighbours, and keeps the order with the fewest crossings.
func (l *layout) untangle() {
	for _, column := range l.columns {
		l.stack(column)
	}
	best, fewest := slices.Clone(l.spots), l.crossings()
	pull := make([]float64, len(l.spots))
	for sweep := 0; sweep < 12 && fewest > 0; sweep++ {
		for k := range l.columns {
			column, neighbours := l.columns[k], func(s spot) []int { return s.before }
			if sweep%2 == 1 {
				column, neighbours = l.columns[len(l.columns)-1-k], func(s spot) []int { return s.after }
			}
			for _, i := range column {
				if pull[i] = l.spots[i].y; neighbours(l.spots[i]) != nil {
					pull[i] = 0
				}
				for _, j := range neighbours(l.spots[i]) {
					pull[i] += l.spots[j].y / float64(len(neighbours(l.spots[i])))
				}
			}
			slices.SortStableFunc(column, func(a, b int) int { return cmp.Compare(pull[a], pull[b]) })
			l.stack(column)
		}
		if crossings := l.crossings(); crossings < fewest {
			best, fewest = slices.Clone(l.spots), crossings
		}
	}
	l.spots = best
}

func (l *layout) crossings() (count int) {
	for _, column := range l.columns {
		for k, upper := range column {
			for _, lower := range column[k+1:] {
				for _, a := range l.spots[upper].after {
					for _, b := range l.spots[lower].after {
						if l.spots[a].y > l.spots[b].y {
							count++
						}
					}
				}
			}
		}
	}
	return count
}
