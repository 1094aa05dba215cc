#include <functional>
#include <future>
#include <string>
#include <utility>

#include "support/base/files.hpp"
#include "support/keys/key_file.hpp"
#include "support/keys/stored_keyring.hpp"
#include "support/store/folder_store.hpp"
#include "tests/unit/store/contract.hpp"

namespace space::test {
namespace {

using keys::DataKey;

std::string line(char digit) { return std::string(64, digit) + '\n'; }

struct Scene {
  Scene() { write_file(file, line('a')); }

  std::shared_ptr<keys::CustomerKey> key(const char* name = "key", Duration cache = 0s) const {
    return std::make_shared<keys::CustomerKey>(name, keys::key_file(folder.path() / name), cache);
  }
  keys::StoredKeyring keyring(const char* fleet = "test") const { return {objects, fleet, key()}; }

  TemporaryFolder folder;
  fs::path file = folder.path() / "key";
  std::shared_ptr<store::ObjectStore> objects = store::folder_store(folder.path() / "store");
};

TEST_CASE("first uploads at the same moment share one data key, which the store holds only wrapped") {
  const Scene scene;
  keys::StoredKeyring keyring = scene.keyring();
  auto other = std::async([&] { return keyring.current({}); });
  const DataKey key = keyring.current({});

  CHECK(other.get().id == key.id);
  CHECK(key.bytes.reveal().size() == 32);
  CHECK(scene.keyring().find(key.id, {}).bytes == key.bytes);
  CHECK(names_in(*scene.objects) == std::vector{"keys/" + key.id + ".json"});
  CHECK(scene.objects->get("keys/" + key.id + ".json", {}, {})->find(key.bytes.reveal()) == std::string::npos);
  CHECK(error_of([&] { keyring.find("../other", {}); }).code() == "key_missing");
}

TEST_CASE("a data key opens for no other fleet or id, and a damaged or newer one is named") {
  const Scene scene;
  const DataKey key = scene.keyring().current({});
  const std::string name = "keys/" + key.id + ".json";
  CHECK(error_of([&] { scene.keyring("other").find(key.id, {}); }).code() == "key_refused");

  keys::Envelope envelope = keys::Envelope::parse(scene.objects->get(name, {}, {}).value());
  scene.objects->put("keys/b.json", envelope.text(), {});
  CHECK(error_of([&] { scene.keyring().find("b", {}); }).code() == "key_damaged");
  envelope.id = "b";
  scene.objects->put("keys/b.json", envelope.text(), {});
  CHECK(error_of([&] { scene.keyring().find("b", {}); }).code() == "key_refused");
  scene.objects->put(name, R"({"format": 1, "id)", {});
  CHECK(error_of([&] { scene.keyring().find(key.id, {}); }).cause() == name + ": a stored data key is damaged");
  scene.objects->put(name, R"({"format": 2})", {});
  CHECK(error_of([&] { scene.keyring().current({}); }).code() == "newer_format");
}

TEST_CASE("a revoked key serves until its cache time is over, and works again once it is back") {
  const Scene scene;
  keys::StoredKeyring patient(scene.objects, "test", scene.key("key", 1h));
  keys::StoredKeyring strict(scene.objects, "test", scene.key("key", 50ms));
  const DataKey key = patient.current({});
  patient.find(key.id, {});
  strict.find(key.id, {});

  fs::remove(scene.file);
  CHECK(patient.find(key.id, {}).bytes == key.bytes);
  wait_until("the cached key's end", [&] {
    try {
      strict.find(key.id, {});
      return false;
    } catch (const Error& error) {
      return error.code() == "key_refused";
    }
  });
  // Any refusal that it hears of ends the cache early.
  patient.check({});
  CHECK(error_of([&] { patient.current({}); }).code() == "key_refused");

  write_file(scene.file, line('a'));
  CHECK(strict.current({}).id == key.id);
}

TEST_CASE("a refusal to wrap ends the cache too") {
  const Scene scene;
  const auto key = scene.key("key", 1h);
  const keys::Envelope envelope = key->wrap(keys::new_data_key(), {}, 0, {});
  key->open(envelope, {}, {});

  fs::remove(scene.file);
  CHECK(error_of([&] { key->wrap(keys::new_data_key(), {}, 0, {}); }).code() == "key_refused");
  CHECK(error_of([&] { key->open(envelope, {}, {}); }).code() == "key_refused");
}

// Its next answer is under way while something else happens.
struct SlowWrapper final : keys::Wrapper {
  explicit SlowWrapper(const fs::path& file) : real(keys::key_file(file)) {}

  std::string_view service() const override { return real->service(); }
  std::string version_of(std::string_view wrapped) const override { return real->version_of(wrapped); }
  std::string wrap(const Secret& plain, const keys::Context& context, std::stop_token stop) override {
    return real->wrap(plain, context, stop);
  }
  Secret unwrap(const std::string& wrapped, const keys::Context& context, std::stop_token stop) override {
    Secret plain = real->unwrap(wrapped, context, stop);
    if (const auto event = std::exchange(meanwhile, nullptr)) event();
    return plain;
  }

  std::unique_ptr<keys::Wrapper> real;
  std::function<void()> meanwhile;
};

TEST_CASE("an answer that a refusal has overtaken is not cached") {
  const Scene scene;
  auto wrapper = std::make_unique<SlowWrapper>(scene.file);
  SlowWrapper& slow = *wrapper;
  keys::CustomerKey key("key", std::move(wrapper), 1h);
  const keys::Envelope envelope = key.wrap(keys::new_data_key(), {}, 0, {});
  slow.meanwhile = [&] {
    fs::remove(scene.file);
    CHECK(error_of([&] { key.open_afresh(envelope, {}, {}); }).code() == "key_refused");
  };

  key.open(envelope, {}, {});
  CHECK(error_of([&] { key.open(envelope, {}, {}); }).code() == "key_refused");
}

TEST_CASE("another key in the right one's place gets no data while the store holds some") {
  const Scene scene;
  const DataKey key = scene.keyring().current({});
  scene.objects->put("packs/1", "data", {});
  write_file(scene.file, line('b'));

  CHECK_THAT(error_of([&] { scene.keyring().current({}); }).cause(), contains("no line of"));
  CHECK(names_in(*scene.objects, "keys/").size() == 1);

  scene.objects->remove("packs/1", {});
  CHECK(scene.keyring().current({}).id != key.id);
  write_file(scene.file, line('a'));
  CHECK(scene.keyring().find(key.id, {}).bytes == key.bytes);
}

TEST_CASE("rewrapping frees a data key from an old line or another key, and keeps its bytes") {
  const Scene scene;
  const DataKey key = scene.keyring().current({});
  write_file(scene.file, line('a') + line('b'));
  scene.keyring().rewrap(scene.keyring().envelopes({}).at(0), {});
  write_file(scene.file, line('b'));
  CHECK(scene.keyring().current({}).bytes == key.bytes);

  write_file(scene.folder.path() / "next", line('c'));
  keys::StoredKeyring alone(scene.objects, "test", scene.key("next"));
  CHECK_THAT(error_of([&] { alone.find(key.id, {}); }).cause(),
             contains("wrapped by key, which this node does not have"));
  keys::StoredKeyring next(scene.objects, "test", scene.key("next"),
                           [&](const std::string&) { return std::vector{scene.key()}; });
  CHECK(next.find(key.id, {}).bytes == key.bytes);
  next.rewrap(next.envelopes({}).at(0), {});
  fs::remove(scene.file);
  CHECK(alone.current({}).bytes == key.bytes);
}

TEST_CASE("a key file reads the same however it was saved, and a bad line is named and not quoted") {
  const Scene scene;
  const auto ids = [&](const std::string& text) {
    write_file(scene.file, text);
    std::vector<std::string> all;
    for (const crypto::SealingKey& key : keys::read_key_file(scene.file)) all.push_back(key.id());
    return all;
  };
  const auto clean = ids(line('a') + line('b'));
  const std::string saved = "# ours\r\n\r\n  " + std::string(64, 'A') + " # the first\r" + std::string(64, 'b');
  std::string wide = "\xFF\xFE";
  for (const char letter : saved) wide += {letter, '\0'};
  CHECK(ids("\xEF\xBB\xBF" + saved) == clean);
  CHECK(ids(wide) == clean);

  CHECK(error_of([&] { ids(line('a') + "\r\nbbbb\n"); }).cause() ==
        scene.file.string() + ":3: this is not a key of 64 hexadecimal digits");
  CHECK_THAT(error_of([&] { ids("# none\n"); }).cause(), contains("holds no key"));
  CHECK_THAT(error_of([&] { keys::read_key_file(scene.folder.path()); }).cause(), contains("is not a file"));
}

}  // namespace
}  // namespace space::test
