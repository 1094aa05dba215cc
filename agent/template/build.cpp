#include "agent/template/build.hpp"

#include <fmt/core.h>

#include "agent/template/busybox.hpp"
#include "agent/template/debian.hpp"
#include "agent/template/ext4.hpp"
#include "agent/template/image.hpp"
#include "agent/template/steps.hpp"
#include "support/base/error.hpp"
#include "support/base/program.hpp"
#include "support/base/text.hpp"

namespace space::agent {
namespace {

constexpr const char* kMakeWorkdir = R"([ -d "$1" ] || { mkdir -p "$1" && { chown -- "$2" "$1" || true; }; })";

// What the host's part of a build leaves for the VM's.
struct Staged {
  wire::CommandDefaults defaults;
  std::vector<BuildStep> installation;
  bool made_workdir = false;
};

void unpack_archive(const BuildJob& job, const Blobs& blobs, RootFolder& root, Unpacker& unpacker) {
  job.progress("unpacking the archive");
  unpacker.unpack(blobs.require(job.recipe.source.name), TarKind::kArchive);
  if (root.entries() == 0) throw Error("bad_archive", "the archive is empty");
  const bool saved_image =
      root.contains("/oci-layout") || (root.contains("/manifest.json") && root.contains("/repositories"));
  if (saved_image && !root.contains("/bin")) {
    throw Error("bad_archive", "the archive holds an image's layers, not a root file system",
                "make it with `docker export`, or copy it to an OCI layout and use that as the `image`");
  }
}

Staged unpack_source(const BuildJob& job, Blobs& blobs, RootFolder& root) {
  Unpacker unpacker(root, job.disk, job.stop);
  const wire::Source& source = job.recipe.source;
  switch (source.type) {
    case wire::SourceType::kBuiltin:
      if (source.name != "busybox") {
        throw Error("bad_request", "there is no builtin template " + printable(source.name), "use busybox");
      }
      add_busybox(root, shipped_file("busybox"));
      break;
    case wire::SourceType::kArchive:
      unpack_archive(job, blobs, root, unpacker);
      break;
    case wire::SourceType::kDebian:
      return {.installation = stage_debian(job, root, unpacker)};
    case wire::SourceType::kImage:
    case wire::SourceType::kImageLayout:
      return {.defaults = unpack_image(job, blobs, unpacker)};
    case wire::SourceType::kTemplate:
    case wire::SourceType::kSnapshot:
      throw Error("internal", "a template is cloned, not unpacked");
  }
  return {};
}

void lay_over(wire::CommandDefaults& defaults, const wire::CommandDefaults& own) {
  if (!own.user.empty()) defaults.user = own.user;
  if (!own.workdir.empty()) defaults.workdir = own.workdir;
  for (const auto& [name, value] : own.env) defaults.env[name] = value;
}

bool ensure_folder(RootFolder& root, const std::string& path, mode_t mode = 0755) {
  try {
    return root.ensure_folder(fs::path(path).lexically_normal().string(), mode);
  } catch (Error& error) {
    error.add_context("making the folder " + printable(path));
    throw;
  }
}

Staged make_disk(const BuildJob& job, Blobs& blobs) {
  // Gone before the VM starts, so that its files take room only once.
  const TemporaryFolder staging(job.scratch);
  RootFolder root(staging.path() / "root");
  Staged staged = unpack_source(job, blobs, root);
  lay_over(staged.defaults, job.recipe.defaults);
  for (const char* folder : {"/dev", "/etc", "/proc", "/run", "/sys"}) ensure_folder(root, folder);
  ensure_folder(root, "/tmp", 01777);
  ensure_folder(root, "/root", 0700);
  staged.made_workdir = ensure_folder(root, staged.defaults.workdir);
  root.restore_times();
  job.progress("writing the disk");
  make_ext4(root, job.image, job.disk, job.stop);
  return staged;
}

bool is_root(const std::string& user) { return user.empty() || user == "root" || user == "0"; }

// The host never looks into a disk that a guest has written, so a new workdir is made in the VM.
Staged clone_disk(const BuildJob& job) {
  job.progress(fmt::format("cloning the {} that it is built on", name_of(job.recipe.source.type)));
  Staged staged{.defaults = job.clone_template(job.recipe.source.name)};
  const std::string inherited = staged.defaults.workdir;
  lay_over(staged.defaults, job.recipe.defaults);
  if (staged.defaults.workdir != inherited) {
    const std::string owner = is_root(staged.defaults.user) ? "0" : staged.defaults.user;
    staged.installation.push_back({.title = "making the workdir",
                                   .argv = {"/bin/sh", "-c", kMakeWorkdir, "sh", staged.defaults.workdir, owner},
                                   .defaults = {.workdir = "/"}});
  }
  return staged;
}

// Only the guest knows its accounts. An image with no chown keeps the folder as root's, as under Docker.
void give_workdir_to_user(const BuildJob& job, Guest& guest, const wire::CommandDefaults& defaults) {
  const int exit_code = guest.run(
      {"chown", "--", defaults.user, defaults.workdir}, {.workdir = "/"}, [](std::string_view) {},
      Deadline(10min, job.stop));
  if (exit_code != 0) job.progress("the workdir stays root's, because chown failed");
}

std::string summary_of(std::string_view command) {
  command = trim(command);
  const std::string_view start = command.substr(0, std::min<size_t>(command.find('\n'), 100));
  return printable(start) + (start.size() < command.size() ? " ..." : "");
}

}  // namespace

wire::CommandDefaults build_image(const BuildJob& job, Blobs& blobs) {
  const wire::Recipe& recipe = job.recipe;
  const Staged staged = is_cloned(recipe.source) ? clone_disk(job) : make_disk(job, blobs);
  const bool gives_workdir = staged.made_workdir && !is_root(staged.defaults.user);
  if (staged.installation.empty() && recipe.files.empty() && recipe.run.empty() && !gives_workdir) {
    return staged.defaults;
  }
  job.with_vm([&](Guest& guest) {
    for (const BuildStep& step : staged.installation) run_step(job, guest, step);
    if (!recipe.files.empty()) job.progress("writing " + counted(recipe.files.size(), "file", "files"));
    for (const wire::GuestFile& file : recipe.files) write_guest_file(job, guest, file, blobs);
    if (gives_workdir) give_workdir_to_user(job, guest, staged.defaults);
    wire::CommandDefaults step_defaults = staged.defaults;
    step_defaults.env.insert(job.step_env.begin(), job.step_env.end());
    size_t number = 0;
    for (const std::string& command : recipe.run) {
      const std::string title = fmt::format("run step {} of {} ({})", ++number, recipe.run.size(), summary_of(command));
      run_step(job, guest, {.title = title, .argv = {"/bin/sh", "-c", command}, .defaults = step_defaults});
    }
  });
  return staged.defaults;
}

}  // namespace space::agent
