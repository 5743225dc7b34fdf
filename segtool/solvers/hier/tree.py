"""The binary tree that a sequence of splits makes. Leaf ν split off from the older leaf `origins[ν]`."""

from collections.abc import Sequence

import numpy as np

from segtool.data.arrays import Bool, Float64, Int32
from segtool.frozen import frozen


@frozen
class Tree:
    """Every class of every level, once. Node 0 is the root, and the split that made leaf ν made nodes 2ν - 1 and 2ν."""

    leaf_nodes: Int32  # (leaves,)
    parents: Int32  # (nodes,)
    members: Bool  # (nodes, leaves)
    weights: Float64  # (nodes,), Σ w(k) over the levels at which the node is a class


def ancestor_table(origins: Sequence[int]) -> Int32:
    """Return ν(k) as (levels, leaves): row k - 1 holds each leaf's class, 0..k-1, at level k."""
    ancestors = np.tile(np.arange(len(origins), dtype=np.int32), (len(origins), 1))
    for leaf in range(1, len(origins)):
        ancestors[:leaf, leaf] = ancestors[:leaf, origins[leaf]]
    return ancestors


def make_tree(origins: Sequence[int], level_weights: Float64) -> Tree:
    """List the nodes. `level_weights[k - 1]` is w(k); the leaves also count for any levels still to be grown."""
    leaf_nodes, parents, classes = [0], [0], [0]
    first = np.arange(1, 2 * len(origins)) // 2  # a node is a class from row `first` of the levels to before `end`
    end = np.full(len(first), len(level_weights))
    for leaf, origin in enumerate(origins[1:], 1):
        parents += [leaf_nodes[origin]] * 2
        classes += [origin, leaf]
        end[leaf_nodes[origin]] = leaf
        leaf_nodes[origin] = 2 * leaf - 1
        leaf_nodes.append(2 * leaf)
    running = np.concatenate([[0], np.cumsum(level_weights)])
    members = ancestor_table(origins)[first] == np.array(classes)[:, None]
    return Tree(np.array(leaf_nodes, np.int32), np.array(parents, np.int32), members, running[end] - running[first])


def best_splits_first(tree: Tree, node_costs: Float64) -> tuple[Int32, list[int]]:
    """Order a tree's splits so that each saves the most that it can. Return each leaf's new number, and the origins.

    The splits arose in the order of their estimated gains. Their true ones are known only when the leaves are.
    """
    first_child = {int(tree.parents[child]): child for child in range(1, len(tree.parents), 2)}
    savings = {node: node_costs[node] - node_costs[child : child + 2].sum() for node, child in first_child.items()}
    nodes, origins = [0], [0]
    while len(nodes) < len(tree.leaf_nodes):
        origin = int(np.argmax([savings.get(node, -np.inf) for node in nodes]))
        nodes[origin] = first_child[nodes[origin]]
        nodes.append(nodes[origin] + 1)
        origins.append(origin)
    return np.array([nodes.index(node) for node in tree.leaf_nodes], np.int32), origins
