#pragma once

#include <string_view>

namespace space::planner {

// The style sheet of the drift page and of its drawing. A severity's class sets --tone and --tint.
constexpr std::string_view kDriftStyleSheet = R"css(
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --ink: #1b2129; --faint: #59636f; --rule: #d8dde4; --arrow: #939daa;
  --critical: #b3122f; --high: #b44a08; --medium: #856400; --low: #1f5fbf; --sound: #1a7340;
  --critical-tint: #fde8eb; --high-tint: #fdeee1; --medium-tint: #fcf5d8; --low-tint: #e7f0fd;
  --mono: ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #101419; --card: #181e25; --ink: #e4e9ef; --faint: #9aa5b2; --rule: #313a45; --arrow: #647182;
    --critical: #ff8093; --high: #ffa566; --medium: #e2c257; --low: #7fb3ff; --sound: #66d092;
    --critical-tint: #3d1820; --high-tint: #382314; --medium-tint: #312b12; --low-tint: #16273f;
  }
}
.critical { --tone: var(--critical); --tint: var(--critical-tint); }
.high { --tone: var(--high); --tint: var(--high-tint); }
.medium { --tone: var(--medium); --tint: var(--medium-tint); }
.low { --tone: var(--low); --tint: var(--low-tint); }
.sound { --tone: var(--sound); --tint: var(--card); }
.unseen { --tone: var(--faint); --tint: var(--page); }

body { max-width: 1080px; margin: 0 auto; padding: 32px 20px; background: var(--page); color: var(--ink);
       font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 26px; color: var(--tone); }
h2 { margin: 32px 0 10px; font-size: 18px; }
p { margin: 4px 0; color: var(--faint); }
code, pre { font: 13px/1.5 var(--mono); unicode-bidi: isolate; }
pre { margin: 6px 0; padding: 8px 12px; max-height: 22em; overflow: auto; white-space: pre-wrap;
      background: var(--page); border-radius: 6px; }

nav { display: grid; grid-template-columns: repeat(auto-fit, minmax(170px, 1fr)); gap: 12px; margin-top: 20px; }
nav a, figure, article { background: var(--card); border: 1px solid var(--rule); border-radius: 8px; }
nav a { padding: 10px 14px; color: var(--faint); font-size: 13px; text-decoration: none; }
nav b { display: block; font-size: 24px; color: var(--tone, var(--faint)); }

figure { margin: 0; overflow-x: auto; }
figcaption { padding: 0 24px 14px; color: var(--faint); font-size: 13px; }
svg { display: block; min-width: 860px; }
marker path { fill: var(--arrow); }
.arrow { fill: none; stroke: var(--arrow); stroke-width: 1.2; marker-end: url(#tip); }
.orders, .undeclared rect { stroke-dasharray: 5 4; }
.column { fill: var(--faint); font-size: 13px; font-weight: 600; }
.box rect { fill: var(--tint); stroke: var(--tone); stroke-width: 1.5; }
.box.sound rect, .box.unseen rect { stroke: var(--arrow); stroke-width: 1; }
a:hover .box rect, a:focus .box rect { stroke-width: 3; }
.name { fill: var(--ink); font: 13px var(--mono); }
.note { fill: var(--faint); font-size: 12px; }
.mark { fill: var(--tone); text-anchor: end; }
.mark, .badge { font-size: 11px; font-weight: 700; letter-spacing: .04em; text-transform: uppercase; }

article { margin: 8px 0; padding: 10px 14px; border-left: 4px solid var(--tone); }
article:target { outline: 2px solid var(--tone); }
h3 { display: flex; flex-wrap: wrap; gap: 4px 10px; align-items: baseline; margin: 0 0 6px; font-size: 13px;
     font-weight: 400; color: var(--faint); }
h3 code { font-size: 14px; font-weight: 700; color: var(--ink); }
.badge { padding: 1px 8px; border-radius: 9px; background: var(--tint); color: var(--tone); }
dl { display: grid; grid-template-columns: 1fr 1fr 2.4fr; grid-template-rows: auto auto; grid-auto-flow: column;
     gap: 0 20px; margin: 0; font-size: 14px; }
dt, summary { color: var(--faint); font-size: 12px; }
dd { margin: 0; unicode-bidi: isolate; }
summary { margin-top: 6px; cursor: pointer; }
ul { margin: 6px 0; padding-left: 20px; max-height: 30em; overflow: auto; }
@media (max-width: 640px) { dl { display: block; } }
)css";

}  // namespace space::planner
