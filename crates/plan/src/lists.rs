//! Many short lists of numbers in one block.

use std::ops::Index;

#[derive(Debug, Clone)]
pub(crate) struct Lists {
    bounds: Vec<u32>,
    items: Vec<u32>,
}

impl Default for Lists {
    fn default() -> Self {
        Self { bounds: vec![0], items: Vec::new() }
    }
}

impl Lists {
    pub fn push(&mut self, list: impl IntoIterator<Item = u32>) {
        self.items.extend(list);
        self.bounds.push(self.items.len() as u32);
    }

    pub fn clear(&mut self) {
        self.bounds.truncate(1);
        self.items.clear();
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        self.bounds.windows(2).map(|ends| &self.items[ends[0] as usize..ends[1] as usize])
    }

    /// So many lists, from pairs of a list and an item.
    pub fn grouped<Pairs: Iterator<Item = (u32, u32)>>(
        count: usize,
        pairs: impl Fn() -> Pairs,
    ) -> Self {
        let mut bounds = vec![0; count + 2];
        pairs().for_each(|(list, _)| bounds[list as usize + 2] += 1);
        (2..count + 2).for_each(|at| bounds[at] += bounds[at - 1]);
        let mut items = vec![0; bounds.pop().unwrap_or(0) as usize];
        pairs().for_each(|(list, item)| {
            items[bounds[list as usize + 1] as usize] = item;
            bounds[list as usize + 1] += 1;
        });
        Self { bounds, items }
    }

    /// For each number below `count`, the lists that hold it.
    pub fn inverse(&self, count: usize) -> Self {
        Self::grouped(count, || {
            (0..)
                .zip(self.iter())
                .flat_map(|(index, list)| list.iter().map(move |&own| (own, index)))
        })
    }
}

impl Index<u32> for Lists {
    type Output = [u32];

    #[inline]
    fn index(&self, list: u32) -> &[u32] {
        let ends = &self.bounds[list as usize..list as usize + 2];
        &self.items[ends[0] as usize..ends[1] as usize]
    }
}

impl<List: IntoIterator<Item = u32>> FromIterator<List> for Lists {
    fn from_iter<All: IntoIterator<Item = List>>(all: All) -> Self {
        let mut lists = Self::default();
        all.into_iter().for_each(|own| lists.push(own));
        lists
    }
}
