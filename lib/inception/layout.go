// Package inception is InceptionV3 (Szegedy et al. 2016) up to its 2,048 pooled features,
// on the weights of torchvision, timm or pytorch-fid.
//
// Read layout.go first: it lists the layers. network.go builds them, and weights.go loads their weights.
package inception

import "fmt"

const (
	// Side is that of the square that the network scales images to.
	Side = 299
	// Features is the length of its result.
	Features = 2048
	// Top is the scope of the last two blocks, which fine-tuning trains.
	Top = "top"
)

const (
	trunk         = "trunk" // the scope of all the other blocks
	imageChannels = 3
)

// conv is a convolution with batch norm and ReLU, named as in torchvision.
type conv struct {
	name     string
	channels int
	h, w     int // of the kernel
	stride   int
	padded   bool
}

// same is a convolution that is padded to keep the image's size.
func same(channels, h, w int) conv {
	return conv{channels: channels, h: h, w: w, stride: 1, padded: true}
}

// unpadded is a 3×3 convolution that loses the image's border.
func unpadded(channels int) conv { return conv{channels: channels, h: 3, w: 3, stride: 1} }

// strided is [unpadded] at a stride of 2.
func strided(channels int) conv { return conv{channels: channels, h: 3, w: 3, stride: 2} }

func (c conv) named(name string) conv {
	c.name = name
	return c
}

// pool is a kind of pooling. Every kind has a window of 3×3.
type pool int

const (
	noPool         pool = iota
	stridedMaxPool      // at a stride of 2, without padding
	meanPool            // at a stride of 1, with padding
	lastPool            // a meanPool, except in the [FID] variant, which takes the maximum
)

// branch is an optional pool and then a chain of convolutions. The convolutions
// of a fork, if there is one, each read the chain's result.
type branch struct {
	pool  pool
	chain []conv
	fork  []conv
}

// block runs its branches on one input, and concatenates their channels.
type block struct {
	prefix   string // starts the names of its weights
	branches []branch
	top      bool // fine-tuning trains it
}

// scope is where a block keeps its weights.
func (b block) scope() string {
	if b.top {
		return Top
	}
	return trunk
}

func chain(convs ...conv) branch { return branch{chain: convs} }

// numbered is a chain whose convolutions are named name_1, name_2 and so on.
func numbered(name string, convs ...conv) branch {
	for i := range convs {
		convs[i].name = fmt.Sprintf("%s_%d", name, i+1)
	}
	return chain(convs...)
}

func pointwise(channels int) branch { return chain(same(channels, 1, 1).named("branch1x1")) }

func pooled(kind pool, channels int) branch {
	return branch{pool: kind, chain: []conv{same(channels, 1, 1).named("branch_pool")}}
}

// forked ends a branch with a 1×3 and a 3×1 convolution side by side.
func (b branch) forked(name string) branch {
	b.fork = []conv{same(384, 1, 3).named(name + "a"), same(384, 3, 1).named(name + "b")}
	return b
}

// layout lists the blocks in order. blockA to blockE are torchvision's InceptionA to InceptionE.
func layout() []block {
	firstStem := chain(
		strided(32).named("Conv2d_1a_3x3"),
		unpadded(32).named("Conv2d_2a_3x3"),
		same(64, 3, 3).named("Conv2d_2b_3x3"),
	)
	secondStem := branch{
		pool:  stridedMaxPool,
		chain: []conv{same(80, 1, 1).named("Conv2d_3b_1x1"), unpadded(192).named("Conv2d_4a_3x3")},
	}
	return []block{
		{branches: []branch{firstStem}},
		{branches: []branch{secondStem}},
		{branches: []branch{{pool: stridedMaxPool}}},
		blockA("Mixed_5b.", 32),
		blockA("Mixed_5c.", 64),
		blockA("Mixed_5d.", 64),
		blockB("Mixed_6a."),
		blockC("Mixed_6b.", 128),
		blockC("Mixed_6c.", 160),
		blockC("Mixed_6d.", 160),
		blockC("Mixed_6e.", 192),
		blockD("Mixed_7a."),
		blockE("Mixed_7b.", meanPool),
		blockE("Mixed_7c.", lastPool),
	}
}

// blockA works on a grid of 35×35.
func blockA(prefix string, poolChannels int) block {
	return block{prefix: prefix, branches: []branch{
		pointwise(64),
		numbered("branch5x5", same(48, 1, 1), same(64, 5, 5)),
		numbered("branch3x3dbl", same(64, 1, 1), same(96, 3, 3), same(96, 3, 3)),
		pooled(meanPool, poolChannels),
	}}
}

// blockB reduces the grid to 17×17.
func blockB(prefix string) block {
	return block{prefix: prefix, branches: []branch{
		chain(strided(384).named("branch3x3")),
		numbered("branch3x3dbl", same(64, 1, 1), same(96, 3, 3), strided(96)),
		{pool: stridedMaxPool},
	}}
}

// blockC works on a grid of 17×17, with 7×7 convolutions that are split into 1×7 and 7×1.
func blockC(prefix string, inner int) block {
	return block{prefix: prefix, branches: []branch{
		pointwise(192),
		numbered("branch7x7", same(inner, 1, 1), same(inner, 1, 7), same(192, 7, 1)),
		numbered("branch7x7dbl",
			same(inner, 1, 1), same(inner, 7, 1), same(inner, 1, 7), same(inner, 7, 1), same(192, 1, 7)),
		pooled(meanPool, 192),
	}}
}

// blockD reduces the grid to 8×8.
func blockD(prefix string) block {
	return block{prefix: prefix, branches: []branch{
		numbered("branch3x3", same(192, 1, 1), strided(320)),
		numbered("branch7x7x3", same(192, 1, 1), same(192, 1, 7), same(192, 7, 1), strided(192)),
		{pool: stridedMaxPool},
	}}
}

// blockE works on a grid of 8×8.
func blockE(prefix string, kind pool) block {
	return block{prefix: prefix, top: true, branches: []branch{
		pointwise(320),
		numbered("branch3x3", same(384, 1, 1)).forked("branch3x3_2"),
		numbered("branch3x3dbl", same(448, 1, 1), same(384, 3, 3)).forked("branch3x3dbl_3"),
		pooled(kind, 192),
	}}
}

// eachConv visits every convolution with the number of channels that it reads.
func eachConv(visit func(b block, c conv, inputs int)) {
	blockInputs := imageChannels
	for _, b := range layout() {
		blockOutputs := 0
		for _, br := range b.branches {
			inputs := blockInputs
			for _, c := range br.chain {
				visit(b, c, inputs)
				inputs = c.channels
			}
			for _, c := range br.fork {
				visit(b, c, inputs)
				blockOutputs += c.channels
			}
			if br.fork == nil {
				blockOutputs += inputs
			}
		}
		blockInputs = blockOutputs
	}
}
