//! Tells a Helm chart's templates from manifests.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Input, InputFile};

const REASON: &str = "this chart's templates are not manifests yet; run `helm template CHART | wicket check -`";

/// The folders of the charts that have been reported, so that each chart gets only one note.
#[derive(Default)]
pub struct ReportedCharts(HashSet<PathBuf>);

impl ReportedCharts {
    /// Passes over `file`, which is a template of the chart in the folder `chart`.
    pub fn pass_over(&mut self, chart: &Path, file: &Arc<InputFile>, input: &mut Input) {
        let is_first = self.0.insert(chart.into());
        if is_first {
            input.pass_over(file, None, REASON);
        } else {
            input.passed_over.push(Arc::clone(file));
        }
    }
}

/// The folder of the chart in which `file` is a template. A file with no `{{` is applied as it stands, and so is none.
pub fn chart_of_template<'f>(file: &'f InputFile, text: &str) -> Option<&'f Path> {
    let template_folders = file.real.ancestors().filter(|folder| folder.ends_with("templates"));
    template_folders.filter_map(Path::parent).find(|chart| text.contains("{{") && chart.join("Chart.yaml").is_file())
}
