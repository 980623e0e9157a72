mod chart;
mod decisions;
mod examples;
