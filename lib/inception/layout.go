// Package inception is InceptionV3 (Szegedy et al. 2016) up to its 2,048 pooled
// features, on the weights of torchvision, timm or pytorch-fid.
package inception

import "fmt"

// Side is that of the square that the network takes, and Features the length of its result.
const (
	Side     = 299
	Features = 2048
)

// conv is a convolution with batch norm and ReLU, named as in torchvision.
type conv struct {
	name           string
	channels, h, w int
	stride         int
	padded         bool
}

func same(name string, channels, h, w int) conv { return conv{name, channels, h, w, 1, true} }
func valid(name string, channels, stride int) conv {
	return conv{name, channels, 3, 3, stride, false}
}

// Every pool has a window of 3×3.
type pool int

const (
	none     pool = iota
	halving       // the maximum, at stride 2
	mean          // at stride 1
	lastMean      // the same, where the FID network takes the maximum
)

// branch is a pool, then convolutions in a row, then any that lie side by side.
type branch struct {
	pool        pool
	chain, fork []conv
}

// block joins its branches' channels. prefix starts the names of their weights.
type block struct {
	prefix   string
	branches []branch
}

func chain(convs ...conv) branch { return branch{chain: convs} }

func pooled(p pool, channels int) branch {
	return branch{pool: p, chain: []conv{same("branch_pool", channels, 1, 1)}}
}

// numbered names convolutions name_1, name_2 and so on.
func numbered(name string, convs ...conv) branch {
	for i := range convs {
		convs[i].name = fmt.Sprintf("%s_%d", name, i+1)
	}
	return chain(convs...)
}

func layout() []block {
	point := func(channels int) conv { return same("", channels, 1, 1) }
	square := func(channels int) conv { return same("", channels, 3, 3) }
	wide := func(channels int) conv { return same("", channels, 1, 7) }
	tall := func(channels int) conv { return same("", channels, 7, 1) }
	direct := func(channels int) branch { return chain(same("branch1x1", channels, 1, 1)) }
	forked := func(b branch, name string) branch {
		b.fork = []conv{same(name+"a", 384, 1, 3), same(name+"b", 384, 3, 1)}
		return b
	}
	fine := func(prefix string, fromPool int) block {
		return block{prefix, []branch{
			direct(64), numbered("branch5x5", point(48), same("", 64, 5, 5)),
			numbered("branch3x3dbl", point(64), square(96), square(96)), pooled(mean, fromPool),
		}}
	}
	middle := func(prefix string, c int) block {
		return block{prefix, []branch{
			direct(192), numbered("branch7x7", point(c), wide(c), tall(192)),
			numbered("branch7x7dbl", point(c), tall(c), wide(c), tall(c), wide(192)), pooled(mean, 192),
		}}
	}
	coarse := func(prefix string, p pool) block {
		return block{prefix, []branch{
			direct(320), forked(numbered("branch3x3", point(384)), "branch3x3_2"),
			forked(numbered("branch3x3dbl", point(448), square(384)), "branch3x3dbl_3"), pooled(p, 192),
		}}
	}
	return []block{
		{"", []branch{chain(valid("Conv2d_1a_3x3", 32, 2), valid("Conv2d_2a_3x3", 32, 1), same("Conv2d_2b_3x3", 64, 3, 3))}},
		{"", []branch{{pool: halving, chain: []conv{same("Conv2d_3b_1x1", 80, 1, 1), valid("Conv2d_4a_3x3", 192, 1)}}}},
		{"", []branch{{pool: halving}}},
		fine("Mixed_5b.", 32), fine("Mixed_5c.", 64), fine("Mixed_5d.", 64),
		{"Mixed_6a.", []branch{
			chain(valid("branch3x3", 384, 2)), numbered("branch3x3dbl", point(64), square(96), valid("", 96, 2)), {pool: halving},
		}},
		middle("Mixed_6b.", 128), middle("Mixed_6c.", 160), middle("Mixed_6d.", 160), middle("Mixed_6e.", 192),
		{"Mixed_7a.", []branch{
			numbered("branch3x3", point(192), valid("", 320, 2)),
			numbered("branch7x7x3", point(192), wide(192), tall(192), valid("", 192, 2)), {pool: halving},
		}},
		coarse("Mixed_7b.", mean), coarse("Mixed_7c.", lastMean),
	}
}

// Top is the scope of the last two blocks, which fine-tuning trains.
const Top = "top"

// scope is where a block keeps its weights.
func (b block) scope() string {
	if b.prefix == "Mixed_7b." || b.prefix == "Mixed_7c." {
		return Top
	}
	return "trunk"
}

// eachConv visits every convolution with the number of channels that it reads.
func eachConv(visit func(b block, c conv, inputs int)) {
	channels := 3
	for _, b := range layout() {
		joined := 0
		for _, br := range b.branches {
			inputs := channels
			for _, c := range br.chain {
				visit(b, c, inputs)
				inputs = c.channels
			}
			for _, c := range br.fork {
				visit(b, c, inputs)
				joined += c.channels
			}
			if br.fork == nil {
				joined += inputs
			}
		}
		channels = joined
	}
}
