package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"cfrlab/internal/store"
	"cfrlab/lib/table"
)

func storeCommand() *cobra.Command {
	size := func(cmd *cobra.Command, _ []string) error {
		dir, err := store.Dir()
		if err != nil {
			return err
		}
		entries, err := store.List()
		if err != nil {
			return err
		}
		return printTables(cmd, sizes("The store in "+dir, entries))
	}
	cmd := &cobra.Command{
		Use:   "store",
		Short: "Size, list and prune the store of models and results",
		Args:  cobra.NoArgs,
		RunE:  size,
	}
	sizeCommand := &cobra.Command{
		Use:   "size",
		Short: "Show the size of each kind of entry",
		Args:  arguments(0),
		RunE:  size,
	}
	cmd.AddCommand(sizeCommand, listCommand(), pruneCommand())
	return cmd
}

func mebibytes(n int64) string { return fmt.Sprintf("%.1f MiB", float64(n)/(1<<20)) }

func sizes(title string, entries []store.Entry) table.Table {
	counts := map[string]int{}
	bytes := map[string]int64{}
	var total int64
	for _, e := range entries {
		counts[e.Kind]++
		bytes[e.Kind] += e.Bytes
		total += e.Bytes
	}
	t := table.Table{Title: title, Header: []string{"kind", "entries", "size"}}
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		t.Rows = append(t.Rows, []string{kind, strconv.Itoa(counts[kind]), mebibytes(bytes[kind])})
	}
	t.Rows = append(t.Rows, []string{"in all", strconv.Itoa(len(entries)), mebibytes(total)})
	return t
}

func listCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list [KIND...]",
		Short: "List entries, by default the trained networks",
		RunE: func(cmd *cobra.Command, kinds []string) error {
			entries, err := store.List()
			if err != nil {
				return err
			}
			if len(kinds) == 0 {
				kinds = []string{"model", "extractor", "graph", "checkpoint"}
			}
			t := table.Table{Header: []string{"kind", "key", "size", "last used", "holds"}}
			for _, e := range entries {
				if !slices.Contains(kinds, e.Kind) {
					continue
				}
				title, whole := e.Describe()
				if !whole {
					title = "damaged"
				}
				used := e.Used.Format(time.DateOnly)
				t.Rows = append(t.Rows, []string{e.Kind, e.Hash, mebibytes(e.Bytes), used, title})
			}
			return printTables(cmd, t)
		},
	}
}

func pruneCommand() *cobra.Command {
	var p store.Pruning
	var days, most uint32
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Delete damaged and left-over files, and any entries that the flags choose",
		Args:  arguments(0),
		Example: "  cfrlab store prune --unused-days 30 --dry-run\n" +
			"  cfrlab store prune --kind cell --max-mib 500",
		RunE: func(cmd *cobra.Command, _ []string) error {
			const longest = 100_000 // days, near the most that a Duration holds
			p.Unused = time.Duration(min(days, longest)) * 24 * time.Hour
			p.MaxBytes = int64(most) << 20
			deleted, err := store.Prune(cmd.Context(), p)
			if err != nil {
				return err
			}
			title := "Deleted"
			if p.DryRun {
				title = "Would delete"
			}
			return printTables(cmd, sizes(title, deleted))
		},
	}
	cmd.Flags().StringSliceVar(&p.Kinds, "kind", nil, "choose only among these kinds; alone, choose all of them")
	cmd.Flags().Uint32Var(&days, "unused-days", 0, "choose entries that have not been used for this many days")
	cmd.Flags().Uint32Var(&most, "max-mib", 0,
		"choose the least recently used, until the store is no larger than this")
	cmd.Flags().BoolVar(&p.DryRun, "dry-run", false, "only say what would be deleted")
	return cmd
}
